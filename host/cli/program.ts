// Each file under commands/ is a command: commands/device/exec.ts is `moss device exec`. Only the files on
// the path that was typed are loaded, so no command pays for another's imports.
import { Command } from 'commander';
import { Exit, MossError } from '../../shared/error.ts';
import { nearest } from '../../shared/spelling.ts';
import { VERSION } from '../../shared/version.ts';
import type { SessionFlags } from '../app/chat/session.ts';
import type { ClientCalls } from '../app/mcp-client/calls.ts';
import type { Settings } from '../config/settings.ts';
import { refuseRepeats } from '../app/commands/flags.ts';
import { GROUPS } from './help/groups.ts';
import { useOverview } from './help/overview.ts';

/** Two commands hand over to another front end. host/main.ts passes them in, so that none imports another. */
export interface OtherFrontEnds {
  startTerminal(settings: Settings, flags: SessionFlags, warn: (text: string) => void): Promise<void>;
  serveMcp(calls: ClientCalls, signal: AbortSignal): Promise<void>;
}

/** The listing of commands/, one path a line, filled in by the build. */
declare const COMMAND_FILES: string;

/** What `moss` does with no command. */
const ROOT = 'chat';

function childrenOf(prefix: string): string[] {
  return [...COMMAND_FILES.split('\n'), ...Object.keys(GROUPS)]
    .sort()
    .filter((path) => path.startsWith(prefix) && path !== ROOT)
    .map((path) => path.slice(prefix.length))
    .filter((name) => !name.includes('/'));
}

export function commandNames(): string[] {
  return childrenOf('');
}

export function subcommandPaths(): [parent: string, name: string][] {
  return commandNames().flatMap((parent) =>
    childrenOf(`${parent}/`).map((name): [string, string] => [parent, name]),
  );
}

async function define(command: Command, path: string, others: OtherFrontEnds): Promise<void> {
  const group = GROUPS[path];
  if (group) return void command.description(group.description).addHelpText('after', group.examples ?? '');
  const file: { define(command: Command, others: OtherFrontEnds): void } = await import(
    `./commands/${path}.ts`
  );
  file.define(command, others);
}

function asksForHelp(args: string[]): boolean {
  return args.some((arg) => arg === '--help' || arg === '-h');
}

/** A word that is no file's name may be an alias or a typo, and help lists everything: both need all. */
function neededChildren(children: string[], args: string[], hasDefault: boolean): string[] {
  const [word] = args;
  if (word !== undefined && children.includes(word)) return [word];
  const isBareWord = word !== undefined && /^[a-z]+$/i.test(word);
  return !hasDefault || isBareWord || asksForHelp(args) ? children : [];
}

/** The default subcommand would take a mistyped name for its argument. */
function refuseMistyped(parent: Command, prefix: string, [word = '']: string[]): void {
  const names = parent.commands.flatMap((command) => [command.name(), ...command.aliases()]);
  const meant = /^[a-z]+$/i.test(word) ? nearest(word, names) : undefined;
  if (meant === undefined || meant === word) return;
  const path = prefix.replaceAll('/', ' ');
  throw new MossError(Exit.usage, `There is no command "${path}${word}". Did you mean "${meant}"?`, {
    next: `moss ${path}--help`,
  });
}

async function attach(
  parent: Command,
  others: OtherFrontEnds,
  prefix: string,
  args: string[],
  fallback?: string,
): Promise<void> {
  const needed = neededChildren(childrenOf(prefix), args, fallback !== undefined);
  const names = needed.length === 0 && prefix !== '' && fallback !== undefined ? [fallback] : needed;
  for (const name of names) {
    const command = parent.command(name, { isDefault: name === fallback });
    await define(command, prefix + name, others);
    refuseRepeats(command);
    const rest = args[0] === name ? args.slice(1) : ['--help'];
    await attach(command, others, `${prefix}${name}/`, rest, GROUPS[prefix + name]?.defaultCommand);
  }
  if (prefix !== '' && fallback !== undefined) refuseMistyped(parent, prefix, args);
}

/** The command tree, as much of it as these arguments need. `['--help']` gives all of it. */
export async function loadProgram(args: string[], others: OtherFrontEnds): Promise<Command> {
  const program = new Command('moss').version(VERSION).exitOverride().enablePositionalOptions();
  program.showHelpAfterError('Add --help for usage.');
  if (args[0] === '--version' || args[0] === '-V') return program;
  await attach(program, others, '', args, ROOT);
  const namesCommand = program.commands.some((command) => command.name() === args[0]);
  if (namesCommand) return refuseRepeats(program);
  await define(program, ROOT, others);
  useOverview(program);
  return refuseRepeats(program);
}
