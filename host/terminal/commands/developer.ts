import { Command } from 'commander';
import { addEvolveFlags, evolutionFrom, type EvolveFlags } from '../../app/commands/evolve.ts';
import { evolve } from '../../evolve/evolve.ts';
import { showCommand } from '../cli.ts';
import { refuse, splitWords } from '../command.ts';
import { conclude, parseFlags } from '../judged-run.ts';
import type { Session } from '../session.ts';

const EXAMPLE = '/developer add "Retry a dropped frame", then /developer --accept "npm test"';
const BACKLOG_WORDS = new Set(['list', 'show', 'add', 'drop', 'remove', 'retry']);

export async function runDeveloper(session: Session, text: string, signal: AbortSignal): Promise<void> {
  const words = splitWords(text);
  if (BACKLOG_WORDS.has(words[0] ?? '')) return showCommand(session, ['evolve', ...words], signal);
  const command = parseFlags(addEvolveFlags(new Command()), words, EXAMPLE);
  const [stray] = command.args;
  if (stray !== undefined)
    refuse(`"${stray}" belongs to no flag. /developer takes the backlog's next item.`, EXAMPLE);
  if (session.policy.mode === 'plan')
    refuse('In plan mode an item could change nothing.', '/mode accept-edits, or Shift+Tab');
  const evolution = { ...evolutionFrom(command.opts<EvolveFlags>()), maxItems: 1 };
  conclude(session, await evolve(session.agent, evolution, { signal, listener: session.listener }));
}
