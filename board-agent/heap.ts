// The agent lets its heap double between two collections. With a long manifest in it, a small board cannot spare that.
import { setFlagsFromString } from 'node:v8';

export const USUAL_HEAP_GROWTH = '--heap-growing-percent=100';
const LONG_MANIFEST = 30_000;

let present = USUAL_HEAP_GROWTH;

/** To be called as a manifest grows. It holds until the next manifest begins. */
export function fitHeapTo(entries: number): void {
  const growth = entries > LONG_MANIFEST ? '--heap-growing-percent=15' : USUAL_HEAP_GROWTH;
  if (growth !== present) setFlagsFromString((present = growth));
}
