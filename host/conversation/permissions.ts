// Checks a call against the policy, and asks the user where the policy says to.
import type { ApprovalRequest, PermissionDecision } from '../ledger/events/conversation.ts';
import type { Run } from '../ledger/run.ts';
import { decide, unanswered, type Decision } from '../policy/decide.ts';
import type { Effect } from '../policy/effect.ts';
import { withAllowed, type Policy } from '../policy/policy.ts';
import type { Hooks, User } from './hooks.ts';

export function describeEffect(effect: Effect): string {
  switch (effect.kind) {
    case 'read':
    case 'write':
      return `${effect.kind} ${effect.path}`;
    case 'exec':
      return effect.command;
    case 'fetch':
      return `fetch ${effect.url}`;
    case 'device_read':
    case 'device_write':
      return `${effect.device}: ${effect.kind.replace('device_', '')} ${effect.path}`;
    case 'device_exec':
      return `${effect.device}: ${effect.command}`;
    case 'opaque':
      return effect.description;
  }
}

interface Intent {
  callId: string;
  tool: string;
  effects: Effect[];
  preview?: () => Promise<string | undefined>;
  /** A reason to ask, whatever the policy allows. */
  doubt?: string;
}

type Ruling = Omit<PermissionDecision, 'callId' | 'tool' | 'actions'>;

/** The user sees nothing else of a child run, so its question says whose it is. */
function askerOf({ record: { parentId, goal } }: Run): string {
  return parentId === null
    ? ''
    : `For the child run "${Array.from(goal.replaceAll(/\s+/g, ' ')).slice(0, 60).join('')}": `;
}

/** The latest question put to each person, by any of the runs that share them. */
const questions = new WeakMap<object, Promise<unknown>>();

export class Permissions {
  /** An "always" answer widens this. It is not restored from the log, which could come with a checkout. */
  policy: Policy;
  readonly #run: Run;
  readonly #hooks: Hooks;
  readonly #user: User | undefined;

  constructor(run: Run, policy: Policy, hooks: Hooks, user: User | undefined) {
    this.policy = policy;
    this.#run = run;
    this.#hooks = hooks;
    this.#user = user;
  }

  /** Throws the refusal. Every question, every refusal and every decision about a device is stored. */
  async authorize(intent: Intent, signal: AbortSignal): Promise<void> {
    const { callId, tool, effects, doubt } = intent;
    const actions = effects.map(describeEffect);
    const ruled = decide(this.policy.tighten?.(this.policy) ?? this.policy, tool, effects);
    const decision: Decision =
      doubt && ruled.action === 'allow' ? { ...ruled, action: 'ask', reason: doubt, always: [] } : ruled;
    if (decision.action === 'allow' && !effects.some((effect) => 'device' in effect)) return;
    const ruling: Ruling =
      decision.action === 'ask'
        ? await this.#inTurn(() => this.#ask(intent, decision, signal))
        : { allowed: decision.action === 'allow', by: 'policy', reason: decision.reason };
    this.#run.append({
      type: 'permission_decided',
      callId,
      tool,
      actions,
      ...ruling,
      hazard: decision.hazard,
    });
    if (!ruling.allowed) throw new Error(`Refused: ${ruling.reason}`);
  }

  askUser(question: string, choices: string[], signal: AbortSignal): Promise<string | undefined> {
    return this.#inTurn(async () => {
      this.#run.append({ type: 'question_asked', question, choices });
      return this.#user?.answer(question, choices, signal);
    });
  }

  /** Calls and child runs go on in parallel, and a person answers one question at a time. */
  #inTurn<T>(ask: () => Promise<T>): Promise<T> {
    const asked = this.#user ?? this;
    const asking = (questions.get(asked) ?? Promise.resolve()).then(ask);
    questions.set(
      asked,
      asking.catch(() => {}),
    );
    return asking;
  }

  async #ask(
    { callId, tool, effects, preview }: Intent,
    decision: Decision,
    signal: AbortSignal,
  ): Promise<Ruling> {
    const { reason, always } = decision;
    const actions = effects.map(describeEffect);
    const request: ApprovalRequest = {
      callId,
      tool,
      actions,
      reason: askerOf(this.#run) + reason,
      always,
      preview: this.#user && (await preview?.()),
    };
    signal.throwIfAborted();
    this.#run.append({ type: 'approval_requested', ...request });
    const allowed = await this.#hooks.permissionRequest?.(request, signal);
    if (typeof allowed === 'object')
      return { allowed: false, by: 'hook', reason: `A hook said no: ${allowed.refusal}` };
    if (allowed !== undefined)
      return { allowed, by: 'hook', reason: `${reason} A hook said ${allowed ? 'yes' : 'no'}.` };
    if (!this.#user) return { allowed: false, by: 'nobody', reason: unanswered(decision) };
    const approval = await this.#user.approve(request, signal);
    if (approval.answer === 'once') return { allowed: true, by: 'user', reason };
    if (approval.answer === 'always') {
      this.policy = withAllowed(this.policy, always);
      return { allowed: true, by: 'user', reason, rules: always };
    }
    // Any other value from a program's own `approve`, such as `false` or "no", is a denial too.
    const advice = approval.answer === 'deny' && approval.feedback ? `: ${approval.feedback}` : '.';
    return { allowed: false, by: 'user', reason: `The user said no${advice}` };
  }
}
