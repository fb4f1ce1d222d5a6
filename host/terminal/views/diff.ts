import type { Block } from '../screen.ts';
import { bold, dim, tint } from '../../view/colour.ts';
import { exact, hang } from './layout.ts';

interface Row {
  sign: string;
  number?: number;
  text: string;
}

/** A hunk's counts say where it ends: a removed line may itself begin with `--`. */
function rowsOf(diff: string): Row[] {
  const rows: Row[] = [];
  let [before, after, left] = [0, 0, 0];
  let oldName = '';
  for (const line of exact(diff).split('\n')) {
    const hunk = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/.exec(line);
    const sign = line.charAt(0);
    if (hunk) {
      if (rows.at(-1)?.number !== undefined) rows.push({ sign: '', text: '⋮' });
      [before, after, left] = [Number(hunk[1]), Number(hunk[3]), Number(hunk[2] ?? 1) + Number(hunk[4] ?? 1)];
    } else if (left > 0 && /^[ +-]/.test(line)) {
      rows.push({ sign, number: sign === '-' ? before : after, text: line.slice(1) });
      before += Number(sign !== '+');
      after += Number(sign !== '-');
      left -= sign === ' ' ? 2 : 1;
    } else if (line.startsWith('--- ')) oldName = line.slice(4);
    else if (line.startsWith('+++ '))
      rows.push({ sign: 'file', text: line === '+++ /dev/null' ? oldName : line.slice(4) });
    else if (line !== '' && sign !== '\\') rows.push({ sign: '', text: line });
  }
  return rows;
}

const isByChange = ({ sign }: Row, index: number, rows: Row[]): boolean =>
  sign !== ' ' || [rows[index - 1], rows[index + 1]].some((row) => row?.sign === '+' || row?.sign === '-');

/** A unified diff with line numbers. Long lines wrap, so that nothing of a change is out of sight. */
export function diffView(diff: string, { namesOneFile = true, isTight = false } = {}): Block {
  const all = isTight ? rowsOf(diff).filter(isByChange) : rowsOf(diff);
  const files = all.filter(({ sign }) => sign === 'file').length;
  const rows = files === 1 && !namesOneFile ? all.filter(({ sign }) => sign !== 'file') : all;
  const digits = rows.reduce((most, { number = 0 }) => Math.max(most, String(number).length), 2);
  return (width) =>
    rows.flatMap(({ sign, number, text }) => {
      if (number === undefined) return hang('  ', sign === 'file' ? bold(text) : dim(text), width);
      const style = sign === '+' ? 'green' : sign === '-' ? 'red' : 'dim';
      return hang(
        `  ${dim(String(number).padStart(digits))} ${tint(style, sign)} `,
        tint(style, text),
        width,
      );
    });
}
