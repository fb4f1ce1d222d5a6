// Teams that a program puts together, over the same calls that a model has.
import { Exit } from '../../shared/error.ts';
import type { Agent } from '../conversation/agent.ts';
import type { Listener } from '../ledger/events.ts';
import { cutShort, judged } from '../ledger/outcome.ts';
import type { Outcome, RunRecord } from '../ledger/record.ts';
import { Run } from '../ledger/run.ts';
import { runChild } from '../goal/child/child.ts';
import type { ChildResult } from '../goal/child/setup.ts';
import { shorten } from '../conversation/output.ts';
import { teamOf } from './lanes.ts';
import { assignTool, briefForManager, type Worker } from './manager.ts';
import { orderMembers, type Member } from './members.ts';
import { describeEnd, hasEndedWell, rosterOf, type Lane } from './roster.ts';
import type { Team } from './team.ts';

const LONGEST_QUOTE = 400;

export interface TeamOptions {
  signal: AbortSignal;
  listener?: Listener;
}

export interface TeamResult {
  /** Never a pass: each acceptance saw one lane's copy, and none saw all of them merged. */
  record: RunRecord;
  lanes: Lane[];
}

function outcomeOf(lanes: Lane[]): Outcome {
  const reason = `${lanes.map(({ name, end }) => `${name} ${end?.state}`).join(', ')}.`;
  if (lanes.some(({ end }) => end?.state === 'failed')) return judged('fail', reason);
  const outcome = judged('inconclusive', reason);
  return lanes.every(hasEndedWell) ? outcome : { ...outcome, status: 'incomplete' };
}

/** A manager that failed has its own exit code, such as a provider's. */
function withoutWork({ record, report }: ChildResult): Outcome {
  const hasAnswered = record.status === 'unverified';
  return {
    status: 'incomplete',
    verdict: null,
    exitCode: hasAnswered ? Exit.unproven : (record.exitCode ?? Exit.unproven),
    reason: `The manager gave out no work. ${hasAnswered ? shorten(report, LONGEST_QUOTE) : record.reason}`,
  };
}

/**
 * Opens a run for the team, and ends it when every lane has ended, or with the outcome that `lead` returns. An error
 * from `lead` is recorded and rethrown.
 */
export async function withTeam(
  agent: Agent,
  goal: string,
  { signal, listener }: TeamOptions,
  lead: (team: Team, run: Run) => Promise<Outcome | undefined>,
): Promise<TeamResult> {
  const run = Run.start(agent.workspace, { kind: 'chat', goal, model: agent.model.id }, listener);
  async function work(): Promise<Outcome | undefined> {
    const conversation = await agent.converse({ run, policy: agent.policy, signal });
    try {
      const team = await teamOf(conversation);
      const outcome = await lead(team, run);
      await team.wait(undefined, { signal });
      return outcome;
    } finally {
      await conversation.close();
    }
  }
  try {
    run.end((await work()) ?? outcomeOf(rosterOf(run.entries)));
  } catch (error) {
    run.end(cutShort(run.record, error, signal));
    if (!signal.aborted) throw error;
  }
  return { record: run.record, lanes: rosterOf(run.entries) };
}

export function runTeam(agent: Agent, members: Member[], options: TeamOptions): Promise<TeamResult> {
  const goal = `Team: ${members.map(({ name }) => name).join(', ')}`;
  return withTeam(agent, goal, options, async (team) => void team.create(members));
}

/** Each step gets the report and the merged files of the one before. One that ends badly blocks the rest. */
export function runChain(
  agent: Agent,
  steps: Omit<Member, 'after'>[],
  options: TeamOptions,
): Promise<TeamResult> {
  const members = steps.map((step, index) => ({
    ...step,
    after: steps
      .slice(0, index)
      .slice(-1)
      .map(({ name }) => name),
  }));
  return runTeam(agent, members, options);
}

/** A read-only manager shares the task out and sums up. Roles, budgets and acceptances stay the caller's. */
export async function runManager(
  agent: Agent,
  { task, workers }: { task: string; workers: Worker[] },
  options: TeamOptions,
): Promise<TeamResult & { summary: string }> {
  const { signal } = options;
  let summary = '';
  const result = await withTeam(agent, task, options, async (team, run) => {
    for (const worker of orderMembers(
      workers.map((one) => ({ ...one, task })),
      [],
    ))
      team.roleOf(worker);
    const limits = { confinement: 'read-only', deny: ['subagent', 'team_*'] } as const;
    const brief = briefForManager(task, workers);
    const members: Member[] = [];
    const tools = [assignTool(workers, (assigned) => members.splice(0, Infinity, ...assigned))];
    const plan = await runChild({ agent, run }, { name: 'manager', task: brief, limits, tools }, { signal });
    signal.throwIfAborted();
    if (members.length === 0) {
      summary = plan.report;
      return withoutWork(plan);
    }
    team.create(members);
    const ends = (await team.wait(undefined, { signal })).map(describeEnd);
    const request = [`Sum up how this task went, and say what is not done:\n${task}`, ...ends].join('\n\n');
    summary = (await runChild({ agent, run }, { name: 'summary', task: request, limits }, { signal })).report;
    signal.throwIfAborted();
    return undefined;
  });
  return { ...result, summary };
}
