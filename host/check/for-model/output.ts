// What a workload printed beside its samples, such as its own stage timings and warnings.
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { cutMasked } from '../../../shared/secrets.ts';

const BYTES_READ = 512 * 1024;
const MOST_LINES = 20;
const LINE_WIDTH = 160;

function endOf(path: string): string {
  const file = openSync(path, 'r');
  try {
    const start = Math.max(0, fstatSync(file).size - BYTES_READ);
    const buffer = Buffer.alloc(BYTES_READ);
    const text = buffer.toString('utf8', 0, readSync(file, buffer, 0, BYTES_READ, start));
    return start === 0 ? text : text.slice(text.indexOf('\n') + 1);
  } finally {
    closeSync(file);
  }
}

/**
 * Lines that differ only in their numbers are shown once, or those of each frame would push out all the rest.
 * What came after `untilMs` is left out: it is the workload's answer to being stopped.
 */
export function outputTail(logPath: string, untilMs: number): string[] {
  const latest = new Map<string, { line: string; count: number }>();
  const lines = [...endOf(logPath).matchAll(/^ *(-?[\d.]+) (\S+) +?(?<=^.{20,})(.*)$/gm)];
  const isBuildOnly = lines.every(([, , origin]) => origin === 'build' || origin === 'moss');
  for (const [, seconds, origin = '', text = ''] of lines) {
    const isLate = !/^(build|after|moss)$/.test(origin) && Number(seconds) * 1000 > untilMs;
    if (isLate || (origin === 'build' && !isBuildOnly)) continue;
    const line = cutMasked(origin === 'workload' ? text : `[${origin}] ${text}`, LINE_WIDTH);
    const shape = line.startsWith('MOSS frame') ? 'frame' : line.replaceAll(/ *-?\d[\d.]*/g, '0');
    const count = (latest.get(shape)?.count ?? 0) + 1;
    latest.delete(shape);
    latest.set(shape, { line, count });
  }
  return [...latest.values()]
    .slice(-MOST_LINES)
    .map(({ line, count }) => `> ${line}${count > 1 ? `  (last of ${count} alike)` : ''}`);
}
