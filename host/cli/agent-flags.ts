// The flags of every command that puts a model to work.
import { InvalidArgumentError, type Command } from 'commander';
import { didYouMean } from '../../shared/spelling.ts';
import type { ModelFlags } from '../config/sources.ts';
import type { Agent } from '../conversation/agent.ts';
import { MODES, type Mode } from '../policy/policy.ts';
import { createAgent } from '../sdk/agent.ts';
import type { PermissionOptions } from '../sdk/permissions.ts';
import { canAsk } from './ask.ts';
import { terminalUser } from './conversation-user.ts';
import { repeated } from './flags.ts';
import { addModelFlags, openSettings } from './settings.ts';
import { markTime } from './timing.ts';

export type AgentFlags = ModelFlags & PermissionOptions;

/** `acceptEdits` and `ACCEPT_EDITS` are the same word as `accept-edits`. */
export function oneOf<Word extends string>(words: readonly Word[]): (text: string) => Word {
  const letters = (word: string): string => word.toLowerCase().replaceAll(/[^a-z]/g, '');
  return (text) => {
    const word = words.find((candidate) => letters(candidate) === letters(text));
    if (word !== undefined) return word;
    throw new InvalidArgumentError(`It must be one of ${words.join(', ')}.${didYouMean(text, words)}`);
  };
}

export function addPermissionFlags(command: Command): Command {
  return command
    .option('--permission-mode <mode>', `${MODES.join(', ')} (default: full)`, oneOf<Mode>(MODES))
    .option('--read-only', 'change nothing, whatever else is allowed')
    .option('--workspace-write', 'let the shell write only in the workspace')
    .option('--allow <rule>', 'allow without asking, such as "exec(npm run *)"; repeatable', repeated)
    .option('--deny <rule>', 'always refuse, such as "read_file(./.env)"; repeatable', repeated)
    .option('--trust-device', 'run dangerous commands on boards without asking');
}

export function addAgentFlags(command: Command): Command {
  return addPermissionFlags(addModelFlags(command));
}

/** With `mayAsk` and a terminal, approvals and trust are put to the user. Otherwise nothing ever waits. */
export async function openAgent(flags: AgentFlags, { mayAsk }: { mayAsk: boolean }): Promise<Agent> {
  const settings = await openSettings(flags, { mayAsk });
  markTime('settings read');
  return createAgent(settings, {
    ...flags,
    model: undefined,
    user: mayAsk && canAsk() ? terminalUser : undefined,
  });
}
