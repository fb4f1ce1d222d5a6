// The flags of every command that puts a model to work.
import { InvalidArgumentError, type Command } from 'commander';
import { describeError } from '../../shared/error.ts';
import type { ModelFlags } from '../config/sources.ts';
import { MODES } from '../policy/policy.ts';
import { parseRule } from '../policy/rule.ts';
import { createAgent, type AgentOptions, type ExtendedAgent } from '../app/agent/create.ts';
import type { PermissionOptions } from '../app/agent/policy.ts';
import { canAsk } from './ask.ts';
import { terminalUser } from './conversation-user.ts';
import { oneOf, repeated } from '../app/commands/flags.ts';
import { note } from './print.ts';
import { addModelFlags, openSettings } from './settings.ts';
import { markTime } from './timing.ts';

export type AgentFlags = ModelFlags & PermissionOptions & Pick<AgentOptions, 'observe'>;

/** A bad rule in a flag is bad usage, where one in a file is bad configuration. */
function rules(text: string, earlier?: string[]): string[] {
  try {
    parseRule(text);
  } catch (error) {
    throw new InvalidArgumentError(describeError(error));
  }
  return repeated(text, earlier);
}

export function addPermissionFlags(command: Command): Command {
  return command
    .option('--permission-mode <mode>', `${MODES.join(', ')} (default: full)`, oneOf(MODES))
    .option('--read-only', 'change nothing, whatever else is allowed')
    .option('--workspace-write', 'let the shell write only in the workspace')
    .option('--allow <rule>', 'allow without asking, such as "exec(npm run *)"; repeatable', rules)
    .option('--deny <rule>', 'always refuse, such as "read_file(./.env)"; repeatable', rules)
    .option('--trust-device', 'run dangerous commands on boards without asking');
}

export function addAgentFlags(command: Command): Command {
  return addPermissionFlags(addModelFlags(command)).option(
    '--observe',
    'have an observer read along, and speak up if the work drifts; costs tokens',
  );
}

/** With `mayAsk` and a terminal, approvals and trust are put to the user. Otherwise nothing ever waits. */
export async function openAgent(flags: AgentFlags, { mayAsk }: { mayAsk: boolean }): Promise<ExtendedAgent> {
  const settings = await openSettings(flags, { mayAsk });
  markTime('settings read');
  const warn = (text: string): void => note(text, 'yellow');
  const agent = createAgent(settings, {
    ...flags,
    model: undefined,
    user: mayAsk && canAsk() ? terminalUser : undefined,
    onWarning: warn,
  });
  for (const problem of (await agent.extensions()).problems) warn(problem);
  return agent;
}
