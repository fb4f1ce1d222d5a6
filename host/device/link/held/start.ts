// Starts the holder, as a process that owns nothing of the command's: no output, folder, terminal or secret.
import { spawn } from 'node:child_process';
import { setTimeout } from 'node:timers/promises';
import { callHolder } from './frames.ts';
import type { Place } from './place.ts';

const POLL_MS = 5;
const LONGEST_START_MS = 10_000;
/** An upload's buffers are then freed young. Otherwise every 5 MB of them cost a collection of the whole heap. */
const SMALL_NURSERY = '--max-semi-space-size=1';

let starting: Promise<boolean> | undefined;

async function start({ binary, socket, env }: Place): Promise<boolean> {
  const args = [SMALL_NURSERY, binary, 'device', 'links', '--serve'];
  const child = spawn(process.execPath, args, { cwd: '/', env, stdio: 'ignore', detached: true });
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
