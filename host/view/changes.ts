// What a goal's verdict rests on: what the model changed, and what that did to the figures.
import { untilHeld } from '../goal/best/put-back.ts';
import { beforeAndAfter } from '../goal/reviewer/figures.ts';
import { type Entry, lastEntry } from '../ledger/events.ts';
import type { RunRecord } from '../ledger/record.ts';
import { oneLine } from './line.ts';

const REVIEWS = { clear: 'no objection', vetoed: 'vetoed', unanswered: 'unreviewed' };

function some(items: string[], most: number, separator: string): string {
  const more = items.length > most ? `${separator}and ${items.length - most} more` : '';
  return items.slice(0, most).join(separator) + more;
}

function comparisonOf({ same, criteria }: RunRecord): string {
  if (same)
    return `${same.compared} of ${same.of} compared with the untouched build's, ${same.differing} differing`;
  return criteria.length > 0 ? "not compared with the untouched build's" : '';
}

/** Labels with their text. `isBrief` cuts the lists to what fits beside a verdict. */
export function changeFacts(
  { record, entries }: { record: RunRecord; entries: readonly Entry[] },
  isBrief = false,
): [string, string][] {
  if (!record.changes) return [];
  const { files, board } = record.changes;
  const most = isBrief ? 8 : Infinity;
  const isUnknown = lastEntry(entries, 'checkpoint')?.snapshot === null;
  const review = lastEntry(entries, 'change_reviewed');
  // The latest commands are the likeliest to matter.
  const commands = (isBrief ? board.toReversed() : board).map((command) =>
    isBrief ? oneLine(command, 100) : command,
  );
  const facts: [string, string][] = [
    [
      'Changed',
      some(files, most, ', ') || (isUnknown ? 'not known, since no checkpoint could be kept' : 'no file'),
    ],
    [
      'Run on boards',
      some(
        commands.map((command) => `\`${command}\``),
        most,
        ', ',
      ),
    ],
    ['Before and after', some(beforeAndAfter(untilHeld(entries)), most, ', ')],
    ['Results', comparisonOf(record)],
    ['Review', review ? REVIEWS[review.result] : ''],
  ];
  return facts.filter(([, text]) => text !== '');
}
