// A detached check has no process on the host, but is still running on its boards.
import { formatDuration } from '../../shared/duration.ts';
import type { Entry, EntryOf } from './events.ts';
import { abandoned, resumeCommand } from './fold.ts';
import type { RunRecord } from './record.ts';

/** The entry that detached the run, unless a process has resumed it since. */
export function detachmentOf(entries: readonly Entry[]): EntryOf<'round_detached'> | undefined {
  const last = entries.at(-1);
  return last?.type === 'round_detached' ? last : undefined;
}

/** The record to show for a detached run. No board is asked: the state is worked out from the time. */
export function whileDetached(record: RunRecord, entries: readonly Entry[]): RunRecord | undefined {
  const detachment = detachmentOf(entries);
  if (!detachment) return undefined;
  const [boards, leftMs] = [detachment.devices.join(', '), detachment.until - Date.now()];
  if (leftMs <= 0) {
    return {
      ...abandoned(record),
      reason: `Its time on ${boards} is up. The verdict has not been collected.`,
    };
  }
  const left = formatDuration(Math.ceil(leftMs / 1000) * 1000);
  const reason = `${boards} will measure with no host attached, for at most ${left} more.`;
  return { ...record, reason, next: resumeCommand(record) };
}
