import { harmless } from '../../shared/text.ts';
import { formatFigure } from '../check/definition/criterion-text.ts';
import type { BoardComparison, Change, Comparison } from './compare.ts';
import { paint } from '../view/colour.ts';
import { type Cell, formatTable } from '../view/table.ts';

function rowOf({ metric, unit, a, b, changePercent, regressed }: Change): Cell[] {
  const figures = [a, b].map((value) => (value === null ? '-' : formatFigure(value, unit)));
  const rounded = Number(changePercent?.toFixed(1));
  const change = changePercent === null ? '' : `${rounded > 0 ? '+' : ''}${rounded.toFixed(1)}%`;
  return [metric, ...figures, change, regressed ? { text: 'REGRESSED', style: 'red' } : ''];
}

function boardLines({ a, b, changes, broken, notes }: BoardComparison): string[] {
  return [
    `\n${formatTable([a === b ? a : `${a} → ${b}`, 'A', 'B', 'Change', ''], changes.map(rowOf))}`,
    ...broken.map((text) => paint('red', text)),
    ...notes.map((text) => paint('yellow', `Note: ${text}`)),
  ];
}

export function formatComparison({ a, b, boards, missing, thresholdPercent, regressed }: Comparison): string {
  const lines = [`A: ${a}\nB: ${b}`, ...boards.flatMap(boardLines)];
  if (missing.length > 0) lines.push(`\nB did not measure ${harmless(missing.join(', '))}.`);
  const verdict = regressed ? paint('red', 'B regressed') : paint('green', 'No regression');
  if (thresholdPercent !== null) lines.push(`\n${verdict}, at a threshold of ${thresholdPercent}%.`);
  return lines.join('\n');
}
