// Evolve as a run. The machine says what comes next; each stage does that, and says what happened.
import { mkdirSync } from 'node:fs';
import { refuse } from '../../shared/error.ts';
import type { Agent } from '../conversation/agent.ts';
import { lastEntry } from '../ledger/events.ts';
import { cutShort } from '../ledger/outcome.ts';
import { claim, ownerOf } from '../ledger/owner.ts';
import type { Outcome, RunRecord } from '../ledger/record.ts';
import { Run } from '../ledger/run.ts';
import { confinementOf } from '../policy/policy.ts';
import { withLimits } from '../goal/budget.ts';
import { CHILD_BUDGET } from '../goal/child/child.ts';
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
import { advance, START, type Happening, type Rules, type Stage } from './machine.ts';
import { describeCommitted, outcomeOf } from './outcome.ts';
import { research } from './research.ts';
import { refuseIfSpent, type Sandbox, type Workshop } from './workshop.ts';

export interface Evolution
  extends Partial<Rules>, Pick<Goal, 'accept' | 'protect' | 'unprotect' | 'commandTimeoutMs' | 'budget'> {
  /** A command that runs in each clean copy, to create the ignored files that the acceptance needs. */
  setup?: string;
  sandbox?: Sandbox;
}

async function perform(shop: Workshop, stage: Exclude<Stage, { phase: 'halted' }>): Promise<Happening> {
  switch (stage.phase) {
    case 'surveying':
      return { type: 'surveyed', survey: await shop.branch.survey() };
    case 'testing':
      return testStart(shop, stage.ground);
    case 'choosing':
      return choose(shop);
    case 'researching':
      refuseIfSpent(shop);
      return research(shop, stage.ground);
    case 'building':
      refuseIfSpent(shop);
      return build(shop, stage);
    case 'reviewing':
      return review(shop, stage);
    case 'verifying':
      return verify(shop, stage);
    case 'committing':
      return commit(shop, stage);
    default:
      return noteSetback(shop, stage);
  }
}

async function drive(shop: Workshop, rules: Rules): Promise<Outcome> {
  const { run, budget, options } = shop;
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
      state = advance(state, await perform(shop, stage), rules);
    }
  } catch (error) {
    const outcome = cutShort(run.record, error, options.signal);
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
    const shop = { agent, run, options: { signal, listener, onConversation }, branch, ...terms, litter: [] };
    const outcome = await drive(shop, { branch: name, maxItems, maxFailures });
    discardTerms(run.id);
    return run.end(outcome);
  } finally {
    release();
  }
}
