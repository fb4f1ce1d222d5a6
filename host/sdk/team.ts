// Teams, from a caller's members.
import * as z from 'zod';
import type { Agent } from '../conversation/agent.ts';
import * as app from '../app/team.ts';
import type { TeamResult as Ended } from '../lanes/patterns.ts';
import type { Member, TeamResult } from './agent-types.ts';
import { budget, texts, validate } from './options.ts';
import type { Context } from '../app/context.ts';

const text = z.string();
const UNFINISHED = { state: 'stopped', reason: 'The team was interrupted.', report: '' } as const;

function validateMembers(subject: string, members: unknown, own: z.ZodRawShape): void {
  const common = z.object({ role: text, accept: text, check: text, device: text, budget }).partial().shape;
  validate(subject, z.array(z.strictObject({ name: text, ...common, ...own })), members);
}

function resultOf({ record, lanes }: Ended): TeamResult {
  return {
    record,
    lanes: lanes.map(({ id, name, end = UNFINISHED }) => {
      return { name, runId: id, state: end.state, reason: end.reason, report: end.report };
    }),
  };
}

export async function team(agent: Agent, members: Member[], context: Context): Promise<TeamResult> {
  validateMembers('team()', members, { task: text, after: texts.optional() });
  return resultOf(await app.team({ agent, members }, context));
}

export async function chain(agent: Agent, steps: Member[], context: Context): Promise<TeamResult> {
  validateMembers('chain()', steps, { task: text });
  return resultOf(await app.team({ agent, members: steps, inOrder: true }, context));
}

export async function manage(
  agent: Agent,
  work: { task: string; workers: Omit<Member, 'task'>[] },
  context: Context,
): Promise<TeamResult & { summary: string }> {
  validate('manage(): task', text, work.task);
  validateMembers('manage()', work.workers, { description: text.optional() });
  const ended = await app.manage({ agent, ...work }, context);
  return { ...resultOf(ended), summary: ended.summary };
}
