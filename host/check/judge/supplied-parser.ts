// The notes and limits on a verdict whose figures were read by a parser that the user's program supplied.
import { createHash } from 'node:crypto';
import type { Check } from '../../../shared/check/check.ts';
import { probesOf } from '../../../shared/check/commands.ts';
import { Mark } from '../../../shared/parsers/format.ts';
import type { Gate } from '../../ledger/record.ts';
import type { Timeline } from './series/series.ts';

const SOURCES = ['workload', 'probe', 'after'] as const;

export function parserGates(check: Check): Gate[] {
  const readers = [
    { source: 'workload', ...check.parser },
    ...probesOf(check).map(({ parser }) => ({ source: 'probe', ...parser })),
  ];
  return readers.flatMap(({ source, name, code }) => {
    if (code === undefined) return [];
    const digest = createHash('sha256').update(code).digest('hex').slice(0, 12);
    const reason = `The ${source}'s figures were read by the supplied parser "${name}" (source ${digest}).`;
    return { gate: 'parser', kind: 'supplied', reason };
  });
}

/** Why the samples prove nothing, if a parser failed by `untilMs`: the lines after that went unread. */
export function parserFailure(timeline: Timeline, untilMs = Infinity): string | undefined {
  for (const source of SOURCES) {
    const failure = timeline
      .of(source, Mark.failed)
      .find(({ times: [atMs = 0] }) => atMs <= untilMs || source === 'after');
    if (!failure) continue;
    if (failure.name.startsWith('The pattern'))
      return `${failure.name} It backtracks on a line of the ${source}'s: make it simpler, and try it with --log.`;
    const hint = failure.name.startsWith('ReferenceError')
      ? ' It runs on the board, and can use nothing from outside its own body.'
      : '';
    return `The ${source}'s supplied parser failed: ${failure.name.replace(/\.$/, '')}.${hint}`;
  }
  return undefined;
}
