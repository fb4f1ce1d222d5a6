// The side of a copy that writes. It trusts the sender with content, and with nothing about where that goes.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { breathe } from '../hashing.ts';
import { type CopyChannel, outOfOrder } from './channel.ts';
import { Destination } from './destination.ts';
import { admitEntry, landingOf } from './landing.ts';
import { type Entry, MOST_ENTRIES, type Outcome, type Request, type Side, TOP } from './side.ts';

async function receiveList(channel: CopyChannel, request: Request): Promise<Entry[]> {
  const entries: Entry[] = [];
  for (;;) {
    const { entry, listed } = await channel.receive();
    if (listed) return entries;
    if (!entry || entries.length === MOST_ENTRIES) throw outOfOrder('no end to its list');
    admitEntry(entry, entries, request);
    entries.push(entry);
  }
}

async function receiveFiles(
  channel: CopyChannel,
  entries: Entry[],
  into: Destination,
  side: Side,
): Promise<void> {
  const totalBytes = entries.reduce((sum, { size }) => sum + size, 0);
  let doneBytes = 0;
  for (;;) {
    const { same, begin, data, end, abandon, sent } = await channel.receive();
    if (sent) return;
    if (same !== undefined) into.keep(same);
    else if (begin) into.begin(begin.entry, begin.offset);
    else if (data) into.write(data);
    else if (end || abandon) into.end(end);
    else throw outOfOrder('something else than its files');
    doneBytes += data?.length ?? begin?.offset ?? entries[same ?? -1]?.size ?? 0;
    side.onProgress?.(Math.min(doneBytes, totalBytes), totalBytes);
    await breathe();
  }
}

export async function receiveCopy(channel: CopyChannel, request: Request, side: Side): Promise<Outcome> {
  const entries = await receiveList(channel, request);
  const landing = landingOf(entries, request, side);
  const destination = new Destination(landing, side, channel.ended);
  try {
    for (const entry of entries) {
      const held = await destination.prepare(entry);
      if (held) await channel.send({ held }, 64 * (1 + (held.prefixes?.length ?? 0)));
      await breathe(channel.ended);
    }
    await channel.flush({ planned: true });
    await receiveFiles(channel, entries, destination, side);
  } finally {
    await destination.close();
  }
  const stored = await destination.finish();
  const [top, ...others] = entries.filter(({ parent }) => parent === TOP);
  if (landing.kind === 'into' && top && others.length === 0) stored.path = join(landing.path, top.name);
  await channel.flush({ outcome: stored });
  const { outcome } = await channel.receive();
  if (!outcome) throw outOfOrder('no outcome');
  // Only now is it sure that the sender will not try again.
  if (landing.kind === 'as' && landing.marker) rmSync(landing.marker, { force: true });
  const problems = new Set([...outcome.problems, ...stored.problems]);
  return { ...stored, problems: [...problems], skipped: outcome.skipped };
}
