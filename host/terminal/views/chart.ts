// A metric's last seconds as a line, drawn against its bounds in Braille dots: two across and four down a cell.
import type { Gauge } from '../../ledger/events/check.ts';
import { dim, tint } from '../../view/colour.ts';

const BLANK = 0x2800;
/** The bit of each dot, by column and then from the top. */
const DOTS = [
  [0x01, 0x02, 0x04, 0x40],
  [0x08, 0x10, 0x20, 0x80],
];
/** The scale spans at least this share of the largest figure, so that a steady rate looks steady. */
const LEAST_SPAN = 0.25;

export const isOutside = ({ low = -Infinity, high = Infinity }: Gauge, value: number): boolean =>
  value < low || value > high;

/** The values that each column of dots stands for. None is left out, so a single spike stays visible. */
function columnsOf(values: number[], count: number): number[][] {
  return Array.from({ length: count }, (_, column) => {
    const from = Math.floor((column * values.length) / count);
    return values.slice(from, Math.max(from + 1, Math.floor(((column + 1) * values.length) / count)));
  });
}

function extent(values: number[]): [number, number] {
  return values.reduce<[number, number]>(
    ([least, most], value) => [Math.min(least, value), Math.max(most, value)],
    [Infinity, -Infinity],
  );
}

/** From a figure to its row of dots, counted from the top. */
function scaleFor(figures: number[], levels: number): (value: number) => number {
  const [least, most] = extent(figures);
  const span = Math.max(most - least, LEAST_SPAN * Math.max(Math.abs(least), Math.abs(most))) || 1;
  const top = (least + most + span) / 2;
  return (value) => Math.round(((top - value) / span) * (levels - 1));
}

export interface Chart {
  lines: string[];
  /** The line on which a figure lies. */
  lineOf(value: number): number;
}

export function chart(gauge: Gauge, width: number, height: number): Chart {
  const values = gauge.recent.filter(Number.isFinite);
  const bounds = [gauge.low, gauge.high].filter((bound) => bound !== undefined);
  const levelOf = scaleFor([...values, ...bounds], height * 4);
  const columns = columnsOf(values, width * 2);

  function cell(x: number, y: number): string {
    const bitAt = (side: number, level: number): number => DOTS[side]?.[level - y * 4] ?? 0;
    let curve = 0;
    let strays = false;
    for (const side of [0, 1]) {
      const own = columns[x * 2 + side] ?? [];
      // It reaches back to the column before, so that the line has no gaps.
      const [top, bottom] = extent([...own, ...(columns[x * 2 + side - 1]?.slice(-1) ?? [])].map(levelOf));
      for (let level = top; level <= bottom; level++) curve |= bitAt(side, level);
      strays ||= own.some((value) => isOutside(gauge, value));
    }
    const rule = bounds.reduce((bits, bound) => bits | bitAt(0, levelOf(bound)), 0);
    if (curve === 0) return rule === 0 ? ' ' : dim(String.fromCodePoint(BLANK + rule));
    const colour = bounds.length === 0 ? 'cyan' : strays ? 'red' : 'green';
    return tint(colour, String.fromCodePoint(BLANK + (curve | rule)));
  }

  return {
    lines: Array.from({ length: height }, (_, y) =>
      Array.from({ length: width }, (_cell, x) => cell(x, y)).join(''),
    ),
    lineOf: (value) => Math.floor(levelOf(value) / 4),
  };
}
