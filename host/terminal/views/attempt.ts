// What a goal's controller found, as it stays in the transcript.
import { formatDuration } from '../../../shared/duration.ts';
import type { EntryOf } from '../../ledger/events.ts';
import type { Block } from '../screen.ts';
import { bold, dim } from '../../view/colour.ts';
import { flat, fold, hang, paragraph, stack } from './layout.ts';
import { DOT } from '../../view/line.ts';
import { formatSearch, type Weighed } from '../../view/search.ts';
import { outputView } from './messages.ts';
import { criteriaView, markOf, resultWord } from './verdict.ts';

export function commandView({ command, exitCode, durationMs, output }: EntryOf<'command_judged'>): Block {
  const end = dim(
    `${DOT}${exitCode === null ? 'timed out' : `exit ${exitCode}`}${DOT}${formatDuration(durationMs)}`,
  );
  const mark = markOf(exitCode === 0 ? 'pass' : 'fail');
  return stack(
    (width) => hang(`${mark} `, `${bold('acceptance')} ${flat(command)}${end}`, width),
    outputView(output, exitCode === 0 ? 0 : undefined),
  );
}

export function searchView(weighed: readonly Weighed[]): Block {
  const lines = formatSearch(weighed).flatMap((table) => table.split('\n'));
  return (width) => lines.flatMap((line) => hang('  ', line, width));
}

/** It never says PASS: that is for the run, once nothing more can count against it. */
export function attemptView(
  { verdict, criteria, reason, isConfirmation }: EntryOf<'attempt_judged'>,
  attempt: number,
): Block {
  const title = `${bold(isConfirmation ? 'The best attempt, once more' : `Attempt ${attempt}`)}${verdict === 'pass' ? '' : `  ${resultWord({ verdict, status: 'running' })}`}`;
  const hasShortfall = criteria.some(({ result }) => result === 'fail');
  const why = paragraph(reason, 'dim');
  return stack(
    (width) => hang('◆ ', title, width),
    criteriaView(criteria),
    (width, isOpen) =>
      verdict === 'pass' || (hasShortfall && !isOpen) ? [] : fold(why(width, isOpen), isOpen ? Infinity : 4),
  );
}
