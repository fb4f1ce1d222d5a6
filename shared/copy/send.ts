// The side of a copy that reads.
import { closeSync, constants, fstatSync, openSync, readSync } from 'node:fs';
import type { CopyHeld__Output } from '../generated/moss/board/v1/CopyHeld.ts';
import { breathe } from '../hashing.ts';
import { prefixOf, soundPrefix } from '../transfer/prefixes.ts';
import { ChannelLost, type CopyChannel, MOST_CONTENT_BYTES, outOfOrder } from './channel.ts';
import { listSources } from './list.ts';
import { cannot, firstOf, type Outcome, type Request, type Side, where } from './side.ts';

interface Sending {
  entry: number;
  fd: number;
  held: CopyHeld__Output | undefined;
  /** For each piece in turn. */
  buffer: Buffer;
  onPosition: (bytes: number) => void;
}

/** False if the file was rewritten meanwhile, so that what was read is a mix of two versions. */
async function sendFile(
  channel: CopyChannel,
  { entry, fd, held, buffer, onPosition }: Sending,
): Promise<boolean> {
  const before = fstatSync(fd);
  // A log is copied as far as it went when it was opened. The files of /proc state a size of 0.
  const size = before.size || Infinity;
  if (held?.whole.length && (await prefixOf(fd, size, channel.ended)).hash.digest().equals(held.whole)) {
    await channel.send({ same: entry });
    return true;
  }
  const marks = held?.prefixes.filter(({ length }) => length <= size) ?? [];
  const { hash, length: offset } = await soundPrefix(fd, marks, channel.ended);
  let at = offset;
  await channel.send({ begin: { entry, offset } });
  while (at < size) {
    const data = buffer.subarray(0, readSync(fd, buffer, 0, Math.min(channel.blockBytes, size - at), at));
    if (data.length === 0) break;
    hash.update(data);
    await channel.sendContent(data);
    onPosition((at += data.length));
    await breathe(channel.ended);
  }
  const digest = hash.digest();
  const after = fstatSync(fd);
  const isTouched = before.size > 0 && (after.ctimeMs !== before.ctimeMs || after.size !== before.size);
  if (isTouched && !(await prefixOf(fd, at, channel.ended)).hash.digest().equals(digest)) return false;
  await channel.send({ end: digest });
  return true;
}

async function receivePlan(channel: CopyChannel): Promise<Map<number, CopyHeld__Output>> {
  const plan = new Map<number, CopyHeld__Output>();
  for (;;) {
    const { held, planned } = await channel.receive();
    if (planned) return plan;
    if (!held) throw outOfOrder('no plan');
    plan.set(held.entry, held);
  }
}

async function sendAll(channel: CopyChannel, request: Request, side: Side): Promise<Outcome> {
  const { entries, problems, skipped } = await listSources(request, side, channel.ended);
  for (const entry of entries) await channel.send({ entry });
  await channel.flush({ listed: true });
  const plan = await receivePlan(channel);
  const totalBytes = entries.reduce((sum, { size }) => sum + size, 0);
  const buffer = Buffer.allocUnsafe(MOST_CONTENT_BYTES);
  let doneBytes = 0;
  for (const [entry, { kind, path, size }] of entries.entries()) {
    const held = plan.get(entry);
    const onPosition = (at: number): void => side.onProgress?.(doneBytes + Math.min(at, size), totalBytes);
    let fd: number | undefined;
    try {
      if (kind !== 'file' || held?.refused) continue;
      // Without O_NONBLOCK, a file that has just been replaced by a FIFO would block for ever.
      fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
      if (await sendFile(channel, { entry, fd, held, buffer, onPosition })) continue;
      problems.push(`Cannot copy ${path} ${where(side)}: it was rewritten while it was read.`);
      await channel.send({ abandon: true });
    } catch (error) {
      problems.push(cannot(side, 'read', path, error));
      await channel.send({ abandon: true });
    } finally {
      if (fd !== undefined) closeSync(fd);
      onPosition(size);
      doneBytes += size;
    }
  }
  await channel.flush({ sent: true });
  const { outcome: stored } = await channel.receive();
  if (!stored) throw outOfOrder('no outcome');
  const outcome = {
    ...stored,
    problems: [...firstOf(problems), ...stored.problems],
    skipped: firstOf(skipped),
  };
  await channel.flush({ outcome });
  return outcome;
}

export function sendCopy(channel: CopyChannel, request: Request, side: Side): Promise<Outcome> {
  return sendAll(channel, request, side).catch((error: unknown) => {
    if (error instanceof ChannelLost) return channel.lastWords();
    throw error;
  });
}
