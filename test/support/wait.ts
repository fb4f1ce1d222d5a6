import { setTimeout } from 'node:timers/promises';

/** Polls until `probe` gives something truthy, and returns that. */
export async function waitFor(what: string, probe: () => any, timeoutMs = 30_000) {
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    const found = await probe();
    if (found) return found;
    if (performance.now() > deadline) throw new Error(`Gave up waiting for ${what}.`);
    await setTimeout(25);
  }
}
