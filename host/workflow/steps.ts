// A workflow at work. Each step is a child run; the steps share the workspace, and one set of seals.
import { describeError } from '../../shared/error.ts';
import type { Agent } from '../conversation/agent.ts';
import { shorten } from '../conversation/output.ts';
import { lastEntry, type Entry } from '../ledger/events.ts';
import type { RunRecord, StepRecord, StepState } from '../ledger/record.ts';
import type { Run } from '../ledger/run.ts';
import type { StoredRun } from '../ledger/store.ts';
import { runChild } from '../goal/child/child.ts';
import { enrolChild, resultOf, storedChild } from '../goal/child/setup.ts';
import { hasOwnAcceptance, type Budget } from '../goal/goal.ts';
import { quote } from '../goal/mailbox.ts';
import { isSettled, type GoalOptions } from '../goal/pursue.ts';
import { enforceSeals, tamperingIn } from '../goal/seals/enforce.ts';
import { sealedPaths } from '../goal/seals/inspect.ts';
import { workspaceDigest } from '../goal/workspace-digest.ts';
import { isDone, nextMoves } from './order.ts';
import type { Step } from './plan.ts';
import { sealNewTests, type WorkflowTerms } from './terms.ts';

const STEP_PROMPT =
  'This is one step of a workflow. Other steps may be at work in the same folder, so change only what yours needs, and leave their changes alone.';
const LONGEST_REPORT = 2000;
const LONGEST_STEP_MS = 24 * 3_600_000;

/** With these, a step is judged and its model is not asked. */
const JUDGE_ONLY = { maxRepairs: 0, maxTurns: 0 };

function stateAfter({ status, verdict }: RunRecord, isJudged: boolean): StepState {
  if (status === 'interrupted') return 'waiting';
  if (!isJudged) return status === 'unverified' ? 'unverified' : 'incomplete';
  return verdict === 'pass' ? 'passed' : verdict === 'fail' ? 'failed' : 'incomplete';
}

export class Steps {
  readonly #agent: Agent;
  readonly #run: Run;
  readonly #terms: WorkflowTerms;
  readonly #options: GoalOptions;
  readonly #records = new Map<string, StepRecord>();

  constructor(agent: Agent, run: Run, terms: WorkflowTerms, options: GoalOptions) {
    this.#agent = agent;
    this.#run = run;
    this.#terms = terms;
    this.#options = options;
    for (const { id, dependsOn, goal } of terms.plan.steps) {
      const runId = enrolChild(run, id);
      const past = storedChild(run.workspace, runId)?.record;
      const state = past && stateAfter(past, hasOwnAcceptance(goal));
      const stands = past && (state === 'unverified' || (state === 'passed' && isSettled(past)));
      this.#records.set(id, {
        id,
        dependsOn,
        runId,
        ...(stands ? { state, reason: past.reason } : { state: 'waiting', reason: '' }),
      });
    }
    run.append({ type: 'plan_set', steps: [...this.#records.values()] });
  }

  /** Resolves once every step has finished, and each pass holds for the final state of the workspace. */
  async drive(): Promise<void> {
    for (let round = 0; ; round++) {
      await this.#work();
      const broken = await this.#judgeAgain();
      if (broken.length === 0 || round >= this.#terms.budget.maxRepairs) return;
      // One at a time, since these steps are known to break one another.
      for (const step of broken) await this.#perform(step);
    }
  }

  childOf(id: string): StoredRun | undefined {
    return storedChild(this.#run.workspace, this.#recordOf(id).runId);
  }

  #recordOf(id: string): StepRecord {
    const record = this.#records.get(id);
    if (!record) throw new Error(`The plan has no step ${id}.`);
    return record;
  }

  #stateOf = (id: string): StepState => this.#recordOf(id).state;

  #set(id: string, state: StepState, reason = ''): void {
    const step = { ...this.#recordOf(id), state, reason };
    this.#records.set(id, step);
    this.#run.append({ type: 'step_changed', step });
  }

  async #work(): Promise<void> {
    const { steps, concurrency } = this.#terms.plan;
    const { signal } = this.#options;
    const running = new Set<Promise<void>>();
    try {
      // A crash may have come between a step's end and the sealing of its tests.
      if (steps.some(({ id }) => isDone(this.#stateOf(id)))) await this.#sealNewTests();
      while (!signal.aborted) {
        const { begin, block } = nextMoves(steps, this.#stateOf, concurrency);
        for (const [{ id }, by] of block) this.#set(id, 'blocked', `It depends on ${by}.`);
        for (const step of begin) {
          const work = this.#perform(step).finally(() => running.delete(work));
          running.add(work);
        }
        if (block.length > 0) continue;
        if (running.size === 0) break;
        await Promise.race(running);
      }
    } finally {
      await Promise.allSettled(running);
    }
    signal.throwIfAborted();
  }

  async #perform(step: Step): Promise<void> {
    const isJudged = hasOwnAcceptance(step.goal);
    this.#set(step.id, 'running');
    try {
      const record = await this.#runChild(step);
      const tampering = isJudged ? undefined : await this.#tampering();
      const state = tampering === undefined ? stateAfter(record, isJudged) : 'failed';
      if (isDone(state)) await this.#sealNewTests(step);
      this.#set(step.id, state, tampering ?? record.reason);
    } catch (error) {
      this.#set(step.id, 'incomplete', describeError(error));
    }
  }

  /** A step with no acceptance has no controller, so its seals are checked here. */
  async #tampering(): Promise<string | undefined> {
    await enforceSeals(this.#run, this.#terms.seals);
    const reason = tamperingIn(this.#run);
    if (reason !== undefined)
      this.#run.append({ type: 'attempt_judged', verdict: 'fail', criteria: [], reason });
    return reason;
  }

  #sealNewTests(finished?: Step): Promise<void> {
    const unfinished = (): Entry[] =>
      this.#terms.plan.steps
        .filter((step) => step !== finished && !isDone(this.#stateOf(step.id)))
        .flatMap(({ id }) => this.childOf(id)?.entries ?? []);
    return sealNewTests(this.#run.id, this.#terms, unfinished);
  }

  #taskOf({ goal, dependsOn }: Step): string {
    const reports = dependsOn.flatMap((id) => {
      const child = this.childOf(id);
      const report = child && shorten(resultOf(child).report, LONGEST_REPORT).trim();
      return report
        ? `Step ${id} came before yours (${this.#stateOf(id)}). It reported:\n${quote(report)}`
        : [];
    });
    return [goal.intent, ...reports].join('\n\n');
  }

  async #runChild(step: Step, limits?: Partial<Budget>): Promise<RunRecord> {
    const { seals, stepScripts } = this.#terms;
    const { maxRepairs, maxTurns, maxDurationMs = LONGEST_STEP_MS } = this.#terms.budget;
    const budget = { maxRepairs, maxTurns, maxDurationMs, ...limits };
    const goal = { ...step.goal, intent: this.#taskOf(step) };
    const { policy } = this.#agent;
    const isSealed = (path: string): boolean => policy.isSealed?.(path) || sealedPaths(seals)(path);
    const { record } = await runChild(
      { agent: this.#agent, run: this.#run, policy: { ...policy, isSealed } },
      {
        name: step.id,
        task: goal.intent,
        prompt: STEP_PROMPT,
        budget,
        device: goal.devices?.[0],
        acceptance: hasOwnAcceptance(goal) ? goal : undefined,
      },
      { ...this.#options, terms: { goal, budget, seals, scripts: new Map(stepScripts).get(step.id) } },
    );
    return record;
  }

  /** With no model at work, judges each step that has passed. Returns those that no longer do. */
  async #judgeAgain(): Promise<Step[]> {
    const passed = this.#terms.plan.steps.filter(({ id }) => this.#stateOf(id) === 'passed');
    if (passed.length === 0) return [];
    this.#run.append({ type: 'notice', text: 'Judging the passed steps again, on the finished work.' });
    const digest = (): Promise<string | undefined> => workspaceDigest(this.#run, this.#terms.seals.workspace);
    let before = await digest();
    let outdated: Step[] = [];
    for (const [index, step] of passed.entries()) {
      await this.#judge(step);
      const after = await digest();
      // An acceptance runs the model's code, which may change the files that an earlier one judged.
      if (after === undefined || after !== before) outdated = passed.slice(0, index);
      before = after;
    }
    for (const step of outdated) if (this.#stateOf(step.id) === 'passed') await this.#judge(step);
    return passed.filter(({ id }) => this.#stateOf(id) === 'failed');
  }

  async #judge(step: Step): Promise<void> {
    this.#options.signal.throwIfAborted();
    const record = await this.#runChild(step, JUDGE_ONLY);
    if (record.verdict === 'pass') return this.#set(step.id, 'passed', record.reason);
    if (record.verdict === null) this.#set(step.id, stateAfter(record, true), record.reason);
    else {
      const attempt = lastEntry(this.childOf(step.id)?.entries ?? [], 'attempt_judged');
      const state = attempt?.verdict === 'fail' ? 'failed' : 'incomplete';
      this.#set(step.id, state, `It had passed, and no longer does: ${attempt?.reason ?? record.reason}`);
    }
    this.#options.signal.throwIfAborted();
  }
}
