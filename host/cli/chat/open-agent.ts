import { type ConfiguredAgent, createAgent } from '../../app/agent/create.ts';
import type { AgentFlags } from '../../app/commands/agent-flags.ts';
import { canAsk } from '../ask.ts';
import { terminalUser } from './user.ts';
import { warn } from '../print.ts';
import { openSettings } from '../settings/open.ts';
import { markTime } from '../timing.ts';

/** With `mayAsk` and a terminal, approvals and trust are put to the user. Otherwise nothing ever waits. */
export async function openAgent(
  flags: AgentFlags,
  { mayAsk }: { mayAsk: boolean },
): Promise<ConfiguredAgent> {
  const settings = await openSettings(flags, { mayAsk });
  markTime('settings read');
  const agent = createAgent(settings, {
    ...flags,
    model: undefined,
    user: mayAsk && canAsk() ? terminalUser : undefined,
    onWarning: warn,
  });
  for (const problem of (await agent.extensions()).problems) warn(problem);
  return agent;
}
