import stringWidth from 'string-width';
import { harmless } from '../../shared/text.ts';
import { paint, type Style } from './colour.ts';

export type Cell = string | { text: string; style: Style };

/** The first text that is not plain costs string-width some 50 ms. */
function widthOf(text: string): number {
  return /^[ -~…×·–→°µ±≥≤▁-█]*$/.test(text) ? text.length : stringWidth(text);
}

/** Columns aligned by display width, so Chinese names line up. Each cell is one harmless line. */
export function formatTable(header: string[], rows: Cell[][]): string {
  const styledHeader = header.map((text): Cell => ({ text, style: 'dim' }));
  const lines = [...(header.length > 0 ? [styledHeader] : []), ...rows].map((row) =>
    row.map((cell) => {
      const text = harmless(typeof cell === 'string' ? cell : cell.text).replaceAll(/[\n\t]+/g, ' ');
      return { shown: typeof cell === 'string' ? text : paint(cell.style, text), width: widthOf(text) };
    }),
  );
  const widths: number[] = [];
  for (const line of lines) {
    for (const [column, { width }] of line.entries()) widths[column] = Math.max(widths[column] ?? 0, width);
  }
  return lines
    .map((line) =>
      line
        .map(({ shown, width }, column) => shown + ' '.repeat((widths[column] ?? 0) - width))
        .join('  ')
        .trimEnd(),
    )
    .join('\n');
}
