// Starts the holder, as a process that owns nothing of the command's: no output, folder, terminal or secret.
import { spawn } from 'node:child_process';
import { setTimeout } from 'node:timers/promises';
import { unmarked } from '../../../workspace/shell/unmarked.ts';
import { callHolder } from './frames.ts';
import type { Place } from './place.ts';

const POLL_MS = 5;
const LONGEST_START_MS = 10_000;
/**
 * V8 counts an upload's buffers against the heap's room to grow. So they are freed young, and the room is ample:
 * otherwise every 5 MB of them cost a collection of the whole heap, which doubles the holder's work.
 */
const HEAP_FLAGS = ['--max-semi-space-size=1', '--heap-growing-percent=300'];

let starting: Promise<boolean> | undefined;

async function start({ binary, socket, env }: Place): Promise<boolean> {
  const args = [...HEAP_FLAGS, binary, 'device', 'links', '--serve'];
  const child = spawn(...unmarked(process.execPath, args), {
    cwd: '/',
    env,
    stdio: 'ignore',
    detached: true,
  });
  let hasEnded = false;
  for (const event of ['exit', 'error']) child.once(event, () => (hasEnded = true));
  child.unref();
  for (const began = performance.now(); ; await setTimeout(POLL_MS)) {
    // One that ends at once has lost a race to another, which serves as well.
    const isLastTry = hasEnded || performance.now() - began > LONGEST_START_MS;
    const holder = await callHolder(socket);
    holder?.close();
    if (holder || isLastTry) return holder !== undefined;
  }
}

/** Whether a holder listens now. All the boards of one command share one start. */
export function startHolder(place: Place): Promise<boolean> {
  return (starting ??= start(place)
    .catch(() => false)
    .finally(() => (starting = undefined)));
}
