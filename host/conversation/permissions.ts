// Checks a call against the policy, and asks the user where the policy says to.
import type { ApprovalRequest, PermissionDecision } from '../ledger/events/conversation.ts';
import type { Run } from '../ledger/run.ts';
import { decide, unanswered, type Decision } from '../policy/decide.ts';
import type { Effect } from '../policy/effect.ts';
import { withAllowed, type Policy } from '../policy/policy.ts';
import type { Opinion } from './approver.ts';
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

/** Starts the stored reason of a call that the user refused. Their own words follow a colon. */
export const SAID_NO = 'The user said no';

interface Intent {
  callId: string;
  tool: string;
  effects: Effect[];
  preview?: () => Promise<string | undefined>;
  /** A reason to ask, whatever the policy allows. */
  doubt?: string;
}

/** Answers for mode auto. It rejects only on an abort. */
export type Approver = (policy: Policy, effects: Effect[], signal: AbortSignal) => Promise<Opinion>;

type Ruling = Omit<PermissionDecision, 'callId' | 'tool' | 'actions'>;

function byHook(
  answer: boolean | 'ask' | { refusal: string } | undefined,
  reason: string,
): Ruling | undefined {
  if (answer === undefined || answer === 'ask') return undefined;
  return typeof answer === 'object'
    ? { allowed: false, by: 'hook', reason: `A hook said no: ${answer.refusal}` }
    : { allowed: answer, by: 'hook', reason: `${reason} A hook said ${answer ? 'yes' : 'no'}.` };
}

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
  readonly #approver: Approver | undefined;

  constructor(run: Run, policy: Policy, hooks: Hooks, user: User | undefined, approver?: Approver) {
    this.policy = policy;
    this.#run = run;
    this.#hooks = hooks;
    this.#user = user;
    this.#approver = approver;
  }

  /** Throws the refusal. Every question, every refusal and every decision about a device is stored. */
  async authorize(intent: Intent, signal: AbortSignal): Promise<void> {
    const { callId, tool, effects } = intent;
    const actions = effects.map(describeEffect);
    let decision = this.#decide(intent);
    let opinion: Opinion | undefined;
    if (decision.isForApprover && this.#approver) {
      opinion = await this.#approver(this.#policyNow, effects, signal);
      // The user may have changed the mode or the rules meanwhile.
      decision = this.#decide(intent);
    }
    if (decision.action === 'allow' && !effects.some((effect) => 'device' in effect)) return;
    const ruling = await this.#rule(intent, decision, decision.isForApprover && opinion, signal);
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

  get #policyNow(): Policy {
    return this.policy.tighten?.(this.policy) ?? this.policy;
  }

  #decide({ tool, effects, doubt }: Intent): Decision {
    const ruled = decide(this.#policyNow, tool, effects);
    const isUsersAlready = ruled.action !== 'allow' && !ruled.isForApprover;
    if (!doubt || isUsersAlready) return ruled;
    return { action: 'ask', reason: doubt, always: [], hazard: ruled.hazard };
  }

  async #rule(
    intent: Intent,
    decision: Decision,
    opinion: Opinion | undefined,
    signal: AbortSignal,
  ): Promise<Ruling> {
    const { action, reason, always } = decision;
    if (action !== 'ask') return { allowed: action === 'allow', by: 'policy', reason };
    if (opinion?.allows) {
      // A hook that would have refused in the user's place outranks the approver.
      const { callId, tool, effects } = intent;
      const request = { callId, tool, actions: effects.map(describeEffect), reason, always };
      const answer = await this.#hooks.permissionRequest?.(request, signal, true);
      if (answer !== 'ask')
        return byHook(answer, reason) ?? { allowed: true, by: 'auto', reason: opinion.reason };
    }
    const asked =
      opinion?.allows === false
        ? { ...decision, reason: `${reason} Not approved: ${opinion.reason}` }
        : decision;
    return this.#inTurn(() => this.#ask(intent, asked, signal));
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
    const hooked = byHook(await this.#hooks.permissionRequest?.(request, signal), reason);
    if (hooked) return hooked;
    if (!this.#user) return { allowed: false, by: 'nobody', reason: unanswered(decision) };
    const approval = await this.#user.approve(request, signal);
    if (approval.answer === 'once') return { allowed: true, by: 'user', reason };
    if (approval.answer === 'always') {
      this.policy = withAllowed(this.policy, always);
      return { allowed: true, by: 'user', reason, rules: always };
    }
    // Any other value from a program's own `approve`, such as `false` or "no", is a denial too.
    const advice = approval.answer === 'deny' && approval.feedback ? `: ${approval.feedback}` : '.';
    return { allowed: false, by: 'user', reason: SAID_NO + advice };
  }
}
