// Drives a goal through its phases. The model works; the controller judges.
import { Exit } from '../../shared/error.ts';
import type { RoundControls } from '../check/measure/measure.ts';
import type { Agent } from '../conversation/agent.ts';
import type { Conversation } from '../conversation/conversation.ts';
import type { Stop } from '../conversation/loop.ts';
import { lastEntry } from '../ledger/events.ts';
import type { Phase } from '../ledger/events/goal.ts';
import type { Objective } from '../ledger/events/plan.ts';
import { resumeCommand } from '../ledger/fold.ts';
import { judged } from '../ledger/outcome.ts';
import type { Outcome } from '../ledger/record.ts';
import type { Run } from '../ledger/run.ts';
import type { Policy } from '../policy/policy.ts';
import { Look } from '../workspace/look.ts';
import { judgeAttempt } from './acceptance/attempt.ts';
import { restoresUntold, tidyAfterCrash } from './best/put-back.ts';
import type { Means } from './best/search.ts';
import { briefOf, GOAL_PROMPT, repairRequest } from './brief.ts';
import { exhaustion, TIME_IS_UP, timeLeftMs, timeUpSignal } from './budget.ts';
import { diagnose, isWorkUnfinished } from './diagnosis.ts';
import type { Attempt, AttemptResult } from './acceptance/finding.ts';
import { nextPhase, type PhaseEvent } from './machine.ts';
import { awaitNextIteration, isPaced } from './pace.ts';
import type { VerdictProvider } from './acceptance/provider.ts';
import { changesOf, workOf } from './reviewer/work.ts';
import { enforceSeals, refuseEditsInPause } from './seals/enforce.ts';
import { sealedPaths } from './seals/inspect.ts';
import type { Terms } from './terms.ts';
import { goalTools } from './tools.ts';

export interface ControllerOptions extends Pick<RoundControls, 'signal' | 'prompt'> {
  /** The one that the goal names. */
  provider?: VerdictProvider;
  /** Called with each conversation that the goal opens, so that a screen can steer it. */
  onConversation?: (conversation: Conversation) => void;
}

export class Controller {
  readonly #agent: Agent;
  readonly #run: Run;
  readonly #terms: Terms;
  readonly #options: ControllerOptions;
  #phase: Phase = 'planning';
  /** Carries the user's "always" answers from one conversation to the next. */
  #policy: Policy;

  constructor(agent: Agent, run: Run, terms: Terms, options: ControllerOptions) {
    this.#agent = agent;
    this.#run = run;
    this.#terms = terms;
    this.#options = options;
    this.#policy = agent.policy;
  }

  /** A new goal begins with the model; a loop, and whatever is resumed, with the acceptance. */
  async drive({ isResumed }: { isResumed: boolean }): Promise<Outcome> {
    const run = this.#run;
    const { goal, budget } = this.#terms;
    let isUnfinished = isResumed && isWorkUnfinished(run.entries, goal.loop !== undefined);
    let hasWorked = false;
    let found: AttemptResult | undefined;
    if (isResumed) await tidyAfterCrash(run, this.#terms.seals.workspace);
    this.#enter(isResumed || goal.loop ? 'verifying' : 'planning');
    if (goal.objective) return this.#search(goal.objective);

    for (;;) {
      // The model's last checkpoint and the attempt are of one moment.
      const look = new Look();
      if (this.#phase !== 'verifying') {
        const stop = await this.#work(await this.#nextMessage(found), look);
        if (stop.reason === 'tool') return this.#giveUp(stop.text);
        if (stop.reason !== 'answered') run.append({ type: 'notice', text: stop.text });
        [isUnfinished, hasWorked] = [stop.reason === 'limit', true];
        this.#happen('stopped');
      }

      found = await judgeAttempt(this.#attempt(), look);
      this.#happen(found.verdict === 'pass' ? 'passed' : 'fell_short');
      if (found.verdict === 'pass') return { ...judged('pass', found.reason), authority: found.authority };

      const diagnosis = diagnose(found, run.record, budget, isUnfinished);
      const mustWait = diagnosis.event === 'repair_granted' && hasWorked && (await this.#waitIfPaced());
      this.#happen(mustWait ? 'waited' : diagnosis.event);
      if (diagnosis.event === 'out_of_chances' && !found.isFinal) return this.#leaveBest(diagnosis.outcome);
      if ('outcome' in diagnosis) return diagnosis.outcome;
      hasWorked = false;
    }
  }

  async #search(objective: Objective): Promise<Outcome> {
    const means: Means = {
      attempt: () => this.#attempt(),
      brief: () => this.#nextMessage(undefined),
      work: (message) => this.#work(message),
      happen: (event) => this.#happen(event),
    };
    return (await import('./best/search.ts')).search(means, objective);
  }

  #attempt(): Attempt {
    const { signal, prompt, provider } = this.#options;
    const [run, terms, policy, agent] = [this.#run, this.#terms, this.#policy, this.#agent];
    return { run, terms, policy, user: agent.user, agent, signal, prompt, provider };
  }

  #enter(phase: Phase): void {
    this.#phase = phase;
    this.#run.append({ type: 'phase', phase });
  }

  #happen(event: PhaseEvent): void {
    const phase = nextPhase(this.#phase, event);
    if (phase !== this.#phase) this.#enter(phase);
  }

  /** Undefined if the model should simply continue the work that a pause interrupted. */
  async #nextMessage(found: AttemptResult | undefined): Promise<string | undefined> {
    const { entries } = this.#run;
    const told = entries.findLastIndex(({ type }) => type === 'user_message');
    const isNews = entries
      .slice(told)
      .some(
        (entry) =>
          (entry.type === 'phase' && entry.phase === 'repairing') ||
          (entry.type === 'gate' && entry.kind === 'tampered'),
      );
    if (told !== -1) return found && isNews ? repairRequest(found) : undefined;
    const known = this.#terms.goal.check
      ? await (await import('./opening.ts')).openingOf(this.#run, this.#terms)
      : [];
    const brief = [briefOf(this.#terms, entries), ...known].join('\n\n');
    return found ? `${brief}\n\nAs things stand:\n${found.feedback}` : brief;
  }

  /** The conversation is closed after each stretch of work, so no process of the model's runs during the acceptance. */
  async #work(news: string | undefined, closingLook = new Look()): Promise<Stop> {
    const run = this.#run;
    const message = [...restoresUntold(run.entries), news ?? []].flat().join('\n\n') || undefined;
    const { goal, seals, budget } = this.#terms;
    const conversation = await this.#agent.converse({
      run,
      policy: this.#policy,
      prompt: GOAL_PROMPT,
      tools: await goalTools(run, this.#terms),
      device: goal.devices?.[0],
      pinned: () => briefOf(this.#terms, run.entries),
      isSealed: sealedPaths(seals),
    });
    const stopListening = run.listen(({ type }) => type === 'tool_started' && this.#happen('acted'));
    const timeUp = timeUpSignal(budget, run.record);
    const options = {
      signal: AbortSignal.any([this.#options.signal, timeUp]),
      from: lastEntry(run.entries, 'user_message') ? 'moss' : 'user',
      beforeRequest: () => exhaustion(budget, run.record)?.reason,
      closingLook,
    } as const;
    try {
      this.#options.onConversation?.(conversation);
      return await (message === undefined
        ? conversation.resume(options)
        : conversation.send(message, options));
    } catch (error) {
      if (this.#options.signal.aborted || !timeUp.aborted) throw error;
      return TIME_IS_UP;
    } finally {
      stopListening();
      this.#policy = conversation.policy;
      await conversation.close();
    }
  }

  async #giveUp(reason: string): Promise<Outcome> {
    await enforceSeals(this.#run, this.#terms.seals);
    this.#run.append({ type: 'changes_listed', changes: changesOf(workOf(this.#run, this.#terms)) });
    this.#happen('gave_up');
    const next = resumeCommand(this.#run.record);
    return this.#leaveBest({
      status: 'blocked',
      verdict: 'inconclusive',
      exitCode: Exit.unproven,
      reason,
      next,
    });
  }

  async #leaveBest(outcome: Outcome): Promise<Outcome> {
    return (await import('./best/leave.ts')).leaveBest(this.#run, this.#terms, outcome);
  }

  async #waitIfPaced(): Promise<boolean> {
    const { goal, seals } = this.#terms;
    if (!isPaced(goal.loop)) return false;
    await awaitNextIteration(seals.workspace, goal.loop, {
      mostMs: timeLeftMs(this.#terms.budget, this.#run.record),
      signal: this.#options.signal,
      onWaiting: () => this.#run.append({ type: 'notice', text: 'Waiting for the next iteration.' }),
    });
    await refuseEditsInPause(this.#run.record, seals);
    return true;
  }
}
