import { Command } from 'commander';
import { refuse } from '../../../shared/error.ts';
import { addEvolveFlags, evolveCommand, type EvolveFlags } from '../../app/commands/evolve.ts';
import { showCommand } from '../cli.ts';
import type { Session } from '../session.ts';
import { parseFlags, runShared } from '../shared-commands.ts';
import { splitWords } from '../typed.ts';

const EXAMPLE = '/developer add "Retry a dropped frame", then /developer --accept "npm test"';
const BACKLOG_WORDS = new Set(['list', 'show', 'add', 'drop', 'remove', 'retry']);

export async function runDeveloper(session: Session, text: string, signal: AbortSignal): Promise<void> {
  const words = splitWords(text);
  if (BACKLOG_WORDS.has(words[0] ?? '')) return showCommand(session, ['evolve', ...words], signal);
  const command = parseFlags(addEvolveFlags(new Command()), words, EXAMPLE);
  const [stray] = command.args;
  if (stray !== undefined)
    refuse(`"${stray}" belongs to no flag. /developer takes the backlog's next item.`, EXAMPLE);
  const flags = { maxItems: 1, ...command.opts<EvolveFlags>() };
  const typed = { flags, args: ['evolve', '--max-items=1', ...words], changesFiles: 'an item' };
  await runShared(session, typed, signal, (front) => evolveCommand(flags, front));
}
