// What a power cycle means for a verdict.
import { entriesOf, type Entry } from '../ledger/events.ts';
import type { BoardVerdict, Round } from '../ledger/events/check.ts';

/** The same files with the same settings. Where nothing is deployed, only the round itself is known to be the same. */
function isSameBuild(entries: readonly Entry[], device: string, rounds: number[]): boolean {
  const builds = rounds.map((number) => {
    const { digest } =
      entriesOf(entries, 'measurement_prepared').findLast(
        (one) => one.round === number && one.device === device,
      ) ?? {};
    const { check } = entriesOf(entries, 'round_started').find((one) => one.round === number) ?? {};
    return digest ? JSON.stringify([digest, check?.env]) : number;
  });
  return new Set(builds).size === 1;
}

/** The build that ran last before a board hung passes in no round of that run, however good its figures are. */
export function afterHang(
  entries: readonly Entry[],
  { round }: Pick<Round, 'round'>,
  { device, verdict, reason }: Pick<BoardVerdict, 'device' | 'verdict' | 'reason'>,
): Pick<BoardVerdict, 'verdict' | 'reason'> {
  // A run cycles a board once, but a merged one has the cycles of all its shards.
  const cycles = entriesOf(entries, 'power_cycled').filter((one) => one.device === device);
  const cycle =
    cycles.find(({ suspect }) => suspect !== undefined && isSameBuild(entries, device, [suspect, round])) ??
    cycles[0];
  if (!cycle || reason.includes(cycle.reason)) return { verdict, reason };
  if (cycle.suspect === undefined || !isSameBuild(entries, device, [cycle.suspect, round]))
    return { verdict, reason: cycle.round === round ? `${reason} ${cycle.reason}` : reason };
  const hang = `${cycle.reason} This build ran last, and may have hung it.`;
  if (verdict === 'pass') return { verdict: 'inconclusive', reason: `${hang} Its criteria held.` };
  return { verdict, reason: `${hang} ${reason}` };
}
