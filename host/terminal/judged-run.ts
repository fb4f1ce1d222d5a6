// What /goal and /check share: their flags, their boards, and how their end is shown.
import { Command, CommanderError } from 'commander';
import { Exit } from '../../shared/error.ts';
import { shortfallsOf } from '../check/round.ts';
import { refuseRepeats } from '../app/commands/flags.ts';
import type { BoardFlags } from '../app/commands/board-flags.ts';
import { formatClosing } from '../view/run.ts';
import { selectDevices } from '../device/registry/select.ts';
import { entriesOf } from '../ledger/events.ts';
import type { Check } from '../ledger/events/check.ts';
import type { RunRecord } from '../ledger/record.ts';
import { findRun, type StoredRun } from '../ledger/store.ts';
import { refuse } from './command.ts';
import { nextAfter, noteRun } from './last-run.ts';
import type { Block } from './screen.ts';
import type { Session } from './session.ts';
import { fold, hang, paragraph, stack } from './views/layout.ts';
import { criteriaView } from './views/verdict.ts';

const EXPLAINED_LINES = 8;

/** The command line's own flags, read by its own parser. */
export function parseFlags(command: Command, words: string[], usage: string): Command {
  try {
    return refuseRepeats(command)
      .exitOverride()
      .helpOption(false)
      .allowExcessArguments()
      .configureOutput({ writeErr() {} })
      .parse(words, { from: 'user' });
  } catch (error) {
    if (error instanceof CommanderError) refuse(error.message.replace(/^error: /, ''), usage);
    throw error;
  }
}

/** As on the command line, a check file runs on `local` only where the user has named that. */
export function boardsFor(
  session: Session,
  flags: BoardFlags,
  check: Check,
  signal: AbortSignal,
): Promise<string[]> {
  const choose = async (ids: string[]): Promise<string> =>
    (await session.questions.pick(
      'Which board?',
      ids.map((id) => [id, id]),
      signal,
    )) ?? refuse('No board was chosen.');
  return selectDevices(
    { ...flags, labels: flags.label },
    { preferred: check.device ?? session.device, choose },
  );
}

/** A goal's attempts are in the transcript by now, and a check's figures are not. */
function groundsView({ record, entries }: StoredRun): Block {
  const round = entries.findLastIndex(({ type }) => type === 'round_started');
  const boards = record.verdict === 'pass' ? [] : entriesOf(entries.slice(round), 'measurement_judged');
  const reasons = boards.flatMap(shortfallsOf).filter((text) => !record.reason.includes(text));
  const why = stack(...reasons.map((text) => paragraph(text, 'dim')));
  return (width, isOpen) => [
    ...(record.kind === 'check' ? criteriaView(record.criteria)(width, isOpen) : []),
    ...fold(why(width, isOpen), isOpen ? Infinity : EXPLAINED_LINES),
  ];
}

export function conclude(session: Session, record: RunRecord): void {
  const run = findRun(session.workspace, record.runId);
  session.feed.rest();
  noteRun(session.notes, record);
  session.next = nextAfter(run) ?? `/runs show ${record.runId}`;
  if (record.exitCode !== Exit.ok) session.exitCode = record.exitCode ?? Exit.unproven;
  if (record.status === 'interrupted') return session.say('Paused. Finished work is kept.', 'yellow');
  const grounds = groundsView(run);
  const closing = formatClosing(record).replaceAll('\t', ' ').split('\n');
  session.show((width, isOpen) => {
    const lines = record.verdict === null ? [] : grounds(width, isOpen);
    return [
      ...lines,
      ...(lines.length > 0 ? [''] : []),
      ...closing.flatMap((line) => hang('  ', line, width)),
    ];
  });
  session.ring();
}
