// Bulk content shares its SSH connection with the pings that show a link to be alive. SSH would queue 2 MB
// ahead of them, which on a slow link is long enough for it to be given up. So the board acknowledges what
// it has stored, and no more is under way than the link has lately carried in two seconds.
import type { Duplex } from 'node:stream';
import { breathe } from '../../../shared/hashing.ts';
import { ACKNOWLEDGED_BYTES } from '../../../shared/release-wire.ts';

const LATELY_MS = 2000;
const LEAST_UNDER_WAY = 2;

/** A channel that breaks is not reported from here: the board's call says why. */
export async function sendPaced(
  channel: Duplex,
  chunks: Iterable<Buffer>,
  onSent: (bytes: number) => void,
  signal: AbortSignal,
): Promise<void> {
  let wake = (): void => {};
  let underWay = 0;
  /** When each recent acknowledgement came. */
  const lately: number[] = [];
  channel.on('drain', () => wake()).on('close', () => wake());
  channel.on('data', ({ length }: Buffer) => {
    underWay -= length * ACKNOWLEDGED_BYTES;
    for (let count = 0; count < length; count++) lately.push(performance.now());
    wake();
  });

  function isFull(): boolean {
    while ((lately[0] ?? Infinity) < performance.now() - LATELY_MS) lately.shift();
    return channel.writableNeedDrain || underWay >= (LEAST_UNDER_WAY + lately.length) * ACKNOWLEDGED_BYTES;
  }

  for (const chunk of chunks) {
    for (let at = 0; at < chunk.length; at += ACKNOWLEDGED_BYTES) {
      while (channel.writable && isFull()) await new Promise<void>((resolve) => (wake = resolve));
      if (!channel.writable) return;
      const slice = chunk.subarray(at, at + ACKNOWLEDGED_BYTES);
      underWay += slice.length;
      channel.write(slice);
      await breathe(signal);
      onSent(slice.length);
    }
  }
}
