// What the state of the shards means for a merged run's verdict. The merge and `runs verify` both come through here.
import { Exit } from '../../../shared/error.ts';
import { plural } from '../../../shared/text.ts';
import { type Entry, lastEntry } from '../../ledger/events.ts';
import type { RoundResult } from '../round.ts';
import { nameOf } from './split.ts';

const MOST_TOLD = 8;
const AGAIN = 'Run those shards again, and merge only the runs of one check and build.';
const LEAVE_OUT =
  'If you know that the build was not the cause, run that shard again, and merge without its earlier runs.';

type Finding = Pick<RoundResult, 'verdict' | 'exitCode' | 'reason' | 'next'>;

/** `measured` is what the merged measurements give. This can make it worse, and never better. */
export function overShards(entries: readonly Entry[], measured: Finding): Finding {
  const merged = lastEntry(entries, 'shards_merged');
  if (!merged) return measured;
  const { count, shards, problems } = merged;
  const more = problems.length > MOST_TOLD ? [`There are ${problems.length - MOST_TOLD} more problems.`] : [];
  const told = [...problems.slice(0, MOST_TOLD), ...more];
  const retried = [...new Set(shards.filter(({ use }) => use === 'replaced').map(nameOf))];
  const retries = retried.map(
    (name) => `Shard ${name} ran more than once, and what any of its runs found against the build stands.`,
  );
  // A shard of a sweep fails if its own variants do, though another's may pass.
  const binding = lastEntry(entries, 'check_planned')?.plan.kind === 'sweep' ? [] : shards;
  const failed = binding.find(({ verdict }) => verdict === 'fail');
  const unsure = binding.find(({ verdict, use }) => use === 'counted' && verdict === 'inconclusive');
  if (failed || measured.verdict === 'fail') {
    const own = measured.verdict === 'fail' || !failed ? measured.reason : `Shard ${nameOf(failed)} failed.`;
    return { verdict: 'fail', exitCode: Exit.failed, reason: [own, ...told, ...retries].join(' ') };
  }
  const unproven = { verdict: 'inconclusive', exitCode: Exit.unproven } as const;
  if (told.length > 0) return { ...unproven, reason: told.join(' '), next: AGAIN };
  if (unsure && measured.verdict === 'pass')
    return { ...unproven, reason: `Shard ${nameOf(unsure)} was INCONCLUSIVE.`, next: AGAIN };
  const { verdict, exitCode, reason, next } = measured;
  return {
    verdict,
    exitCode,
    next: verdict === 'inconclusive' && retried.length > 0 ? LEAVE_OUT : next,
    reason: [reason, `Merged from ${plural(count, 'shard')}.`, ...retries].join(' '),
  };
}
