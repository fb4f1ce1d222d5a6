// Fits a report into a small model's context: every part gives up lines, and none crowds out another.
import { cutMasked } from '../../../shared/secrets.ts';

export interface Part {
  /** Shown only if there are lines. */
  head?: string;
  lines: string[];
  /** Which lines matter least. Default: the last. */
  drops?: 'first' | 'middle';
  /** Its claim on the room, against 1 for an ordinary part. */
  weight?: number;
}

const LONGEST_LINE = 360;

function textOf({ head, lines, drops }: Part, count: number): string {
  if (lines.length === 0) return '';
  const before = drops === 'first' ? 0 : drops === 'middle' ? Math.ceil(count / 2) : count;
  const gap = count < lines.length ? [drops === 'first' ? '…' : `(${lines.length - count} more)`] : [];
  const shown = [...lines.slice(0, before), ...gap, ...lines.slice(lines.length - (count - before))];
  return [...(head ? [head] : []), ...shown.map((line) => cutMasked(line, LONGEST_LINE))].join('\n');
}

export function fit(parts: Part[], most: number): string {
  // No line is shorter than a few characters, so more than this can never be shown.
  const states = parts.map((part) => ({ part, count: Math.min(part.lines.length, Math.ceil(most / 10)) }));
  const sizeOf = ({ part, count }: (typeof states)[number]): number =>
    textOf(part, count).length / (part.weight ?? 1);
  for (;;) {
    const text = states
      .map(({ part, count }) => textOf(part, count))
      .filter(Boolean)
      .join('\n');
    const [largest] = states.filter(({ count }) => count > 0).sort((a, b) => sizeOf(b) - sizeOf(a));
    if (text.length <= most || !largest) return text;
    largest.count--;
  }
}
