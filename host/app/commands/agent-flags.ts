// The flags of every command that puts a model to work.
import { InvalidArgumentError, type Command } from 'commander';
import { describeError } from '../../../shared/error.ts';
import { PROVIDER_NAMES } from '../../config/providers.ts';
import { THINKING_LEVELS } from '../../config/schema.ts';
import type { ModelFlags } from '../../config/sources.ts';
import { MODES } from '../../policy/policy.ts';
import { parseRule } from '../../policy/rule.ts';
import type { PermissionOptions } from '../agent/policy.ts';
import { oneOf, repeated } from './flags.ts';

export { THINKING_LEVELS };

export type AgentFlags = ModelFlags & PermissionOptions & { observe?: boolean };

/** Their values are a `ModelFlags`. */
export function addModelFlags(command: Command): Command {
  return command
    .option('-m, --model <name>', 'a model, or a profile')
    .option('--provider <name>', PROVIDER_NAMES.join(', '))
    .option('--base-url <url>', "the provider's address")
    .option('--profile <name>', 'a profile from config.json')
    .option('--thinking <level>', THINKING_LEVELS.join(', '))
    .option('--fallback <name>', 'a model or profile to go on with when the first keeps failing');
}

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
