// Teams of lanes that a program draws up.
import type { Agent } from '../conversation/agent.ts';
import { runChain, runManager, runTeam, type TeamResult } from '../lanes/patterns.ts';
import type { Context } from './context.ts';
import { awaitingHooks } from './verdict-hooks.ts';

/** The members work side by side, or with `inOrder` each after the one before. */
export function team(
  { agent, members, inOrder }: { agent: Agent; members: Parameters<typeof runTeam>[1]; inOrder?: boolean },
  context: Context,
): Promise<TeamResult> {
  return awaitingHooks(agent, (hooked) => (inOrder ? runChain : runTeam)(hooked, members, context));
}

/** A read-only manager shares the task out among the workers, and sums up. */
export function manage(
  { agent, ...work }: { agent: Agent } & Parameters<typeof runManager>[1],
  context: Context,
): ReturnType<typeof runManager> {
  return awaitingHooks(agent, (hooked) => runManager(hooked, work, context));
}
