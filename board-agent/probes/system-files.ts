// Under /proc and /sys a file may be missing, forbidden or gone a moment later. Each counts as no answer.
import { basename, join } from 'node:path';
import { expand, readValue } from '../sensors/sysfs.ts';

/** The kernel writes -1 for a figure that it does not know. */
export function countIn(...path: string[]): number | undefined {
  const text = readValue(...path);
  return /^\d+$/.test(text) ? Number(text) : undefined;
}

/** Shortest first, so video2 comes before video10. */
export function namesUnder(...path: string[]): string[] {
  return expand(join(...path), '*').map((found) => basename(found));
}
