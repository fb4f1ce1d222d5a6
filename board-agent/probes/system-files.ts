// Under /proc and /sys a file may be missing, forbidden or gone a moment later. Each counts as no answer.
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { basename, join } from 'node:path';

function attempt<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

export function textOf(...path: string[]): string {
  return attempt(() => readFileSync(join(...path), 'utf8').trim()) ?? '';
}

/** The kernel writes -1 for a figure that it does not know. */
export function countIn(...path: string[]): number | undefined {
  const text = textOf(...path);
  return /^\d+$/.test(text) ? Number(text) : undefined;
}

/** With numbers in their order: video2 comes before video10. */
export function namesIn(...path: string[]): string[] {
  const key = (name: string): string => name.replaceAll(/\d+/g, (digits) => digits.padStart(10, '0'));
  return (attempt(() => readdirSync(join(...path))) ?? []).toSorted((a, b) => (key(a) < key(b) ? -1 : 1));
}

export function linkedName(...path: string[]): string {
  return basename(attempt(() => readlinkSync(join(...path))) ?? '');
}
