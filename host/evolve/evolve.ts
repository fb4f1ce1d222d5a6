// Evolve as a run. The machine says what comes next; each stage does that, and says what happened.
import { mkdirSync } from 'node:fs';
import { refuse } from '../../shared/error.ts';
import type { Agent } from '../conversation/agent.ts';
import { lastEntry } from '../ledger/events.ts';
import { cutShort, judged } from '../ledger/outcome.ts';
import { claim, ownerOf } from '../ledger/owner.ts';
import type { Outcome, RunRecord } from '../ledger/record.ts';
import { Run } from '../ledger/run.ts';
import { confinementOf } from '../policy/policy.ts';
import { withLimits } from '../goal/budget.ts';
import { CHILD_BUDGET } from '../goal/child/setup.ts';
import { validateGoal, type Goal } from '../goal/goal.ts';
import type { GoalOptions } from '../goal/pursue.ts';
import { discardTerms } from '../goal/terms.ts';
import { findProjectCommands } from '../workspace/project.ts';
import { hasSandbox } from '../tools/shell/sandbox.ts';
import { backlogFolder, loadBacklog } from './backlog.ts';
import { choose, commit, noteSetback } from './bookkeeping.ts';
import { Branch } from './branch.ts';
import { build } from './build.ts';
import { review, testStart, verify } from './gates.ts';
import {
  advance,
  isExtraWork,
  START,
  type EvolveEvent,
  type EvolveRules,
  type EvolveStage,
  type Candidate,
  type Halt,
} from './machine.ts';
import { research } from './research.ts';
import { refuseIfSpent, type Sandbox, type EvolveContext } from './context.ts';
import { plural, shellWord } from '../../shared/text.ts';

function describeCommitted(committed: Candidate[], branch: string): string {
  if (committed.length === 0) return 'Nothing was committed.';
  const names = committed.map(({ item, commit }) => `${item.id} (${commit.slice(0, 8)})`);
  return `Committed ${plural(committed.length, 'item')} to ${branch}: ${names.join(', ')}.`;
}

function outcomeOf({ why, reason, next }: Halt, committed: Candidate[], branch: string): Outcome {
  const tally = describeCommitted(committed, branch);
  const told = [reason.trim(), tally].join(reason.includes('\n') ? '\n' : ' ').trim();
  if (why === 'repeated_failure') return judged('fail', told, next);
  if (why !== 'finished') return { ...judged('inconclusive', told, next), status: 'blocked' };
  if (committed.length === 0) return judged('inconclusive', told, next);
  // The project's tests passed before, too. So unless an item has its own acceptance, only a model says it is done.
  const authority = committed.every(({ item }) => item.accept !== undefined) ? 'user' : 'model';
  return { ...judged('pass', told, `git log --patch ${shellWord(`HEAD..${branch}`)}`), authority };
}

export interface Evolution
  extends
    Partial<EvolveRules>,
    Pick<Goal, 'accept' | 'protect' | 'unprotect' | 'commandTimeoutMs' | 'budget'> {
  /** A command that runs in each clean copy, to create the ignored files that the acceptance needs. */
  setup?: string;
  sandbox?: Sandbox;
}

async function perform(
  context: EvolveContext,
  stage: Exclude<EvolveStage, { phase: 'halted' }>,
): Promise<EvolveEvent> {
  switch (stage.phase) {
    case 'surveying':
      return { type: 'surveyed', survey: await context.branch.survey() };
    case 'testing':
      return testStart(context, stage.baseline);
    case 'choosing':
      return choose(context);
    case 'researching':
      refuseIfSpent(context);
      return research(context, stage.baseline);
    case 'building':
      refuseIfSpent(context);
      return build(context, stage);
    case 'reviewing':
      return review(context, stage);
    case 'verifying':
      return verify(context, stage);
    case 'committing':
      return commit(context, stage);
    default:
      return noteSetback(context, stage);
  }
}

async function drive(context: EvolveContext, rules: EvolveRules): Promise<Outcome> {
  const { run, budget, options } = context;
  let state = START;
  try {
    for (;;) {
      const { stage, committed } = state;
      if (stage.phase === 'halted') {
        const { why, reason } = stage.halt;
        if (why !== 'finished')
          run.append({ type: 'gate', gate: 'evolve', kind: why, reason: reason.trim() });
        return outcomeOf(stage.halt, committed, rules.branch);
      }
      options.signal.throwIfAborted();
      // This event applies the budget to the lanes and lets --detach return. A dirty tree has been refused by now.
      if (stage.phase === 'testing' && !lastEntry(run.entries, 'goal_set'))
        run.append({ type: 'goal_set', criteria: [], devices: [], hasHoldout: false, budget });
      state = advance(state, await perform(context, stage), rules);
    }
  } catch (error) {
    const outcome = cutShort(run.record, error, options.signal);
    if (!options.signal.aborted && isExtraWork(state)) {
      const reason = `Work on research's own ideas stopped: ${outcome.reason}`;
      return outcomeOf({ why: 'finished', reason }, state.committed, rules.branch);
    }
    return { ...outcome, reason: `${outcome.reason} ${describeCommitted(state.committed, rules.branch)}` };
  }
}

function refuseUnfit({ policy }: Agent, sandbox: Sandbox): void {
  if (policy.mode === 'plan' || confinementOf(policy) === 'read-only')
    refuse('Evolve makes commits, which this mode rules out.', 'Leave out --read-only, or plan mode.');
  if (sandbox !== 'off' && !hasSandbox()) {
    refuse(
      "There is no sandbox here, and it is what keeps the model's shell from your repository and the network.",
      'Install bubblewrap; or, on a machine that holds nothing of value, add --sandbox off.',
    );
  }
}

/** The lock dies with its process. */
function claimBacklog(root: string): () => void {
  const folder = backlogFolder(root);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return (
    claim(folder) ??
    refuse(
      `Evolve is at work on this repository already, in process ${ownerOf(folder)?.pid ?? 'unknown'}.`,
      'moss attach',
    )
  );
}

/** Throws only before a run exists. There is nothing to resume: the next call goes on from the backlog. */
export async function evolve(agent: Agent, evolution: Evolution, given: GoalOptions): Promise<RunRecord> {
  const { workspace } = agent;
  const { branch: name = 'moss/evolve', maxItems = 5, maxFailures = 2, sandbox = 'offline' } = evolution;
  const { setup, protect, unprotect, commandTimeoutMs } = evolution;
  const branch = await Branch.of(workspace, name);
  const accept =
    evolution.accept ??
    findProjectCommands(workspace).test ??
    refuse(
      'Found no test command in this project, so nothing could judge an item.',
      'Name one with --accept.',
    );
  const goal = `Evolve on ${name}`;
  validateGoal({ intent: goal, accept, protect, unprotect });
  refuseUnfit(agent, sandbox);
  loadBacklog(workspace);
  const budget = withLimits({ maxRepairs: CHILD_BUDGET.maxRepairs }, evolution.budget);
  const { signal, listener, onConversation } = given;
  const release = claimBacklog(workspace);
  try {
    const start = { kind: 'evolve', goal, model: agent.model.id, acceptanceCommand: accept } as const;
    const run = Run.start(workspace, start, listener);
    agent.attend?.(run);
    const terms = { accept, setup, sandbox, budget, protect, unprotect, commandTimeoutMs };
    const context = {
      agent,
      run,
      options: { signal, listener, onConversation },
      branch,
      ...terms,
      litter: [],
    };
    const outcome = await drive(context, { branch: name, maxItems, maxFailures });
    discardTerms(run.id);
    return run.end(outcome);
  } finally {
    release();
  }
}
