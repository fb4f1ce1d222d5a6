import { randomBytes } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { maskSecrets } from '../../shared/secrets.ts';

/** The tail gets the larger share: failures are at the end. */
const HEAD_SHARE = 1 / 3;

/** The start and the end of a text, `length` characters in all, cut at line ends where one is near. */
function headAndTail(text: string, length: number): [string, string] {
  const headLength = Math.floor(length * HEAD_SHARE);
  const head = text.slice(0, headLength).replace(/\n[^\n]{0,200}$|[\ud800-\udbff]$/, '');
  const tail = text
    .slice(text.length - (length - headLength))
    .replace(/^[^\n]{0,200}\n(?=.)|^[\udc00-\udfff]/, '');
  return [head, tail];
}

export function shorten(raw: string, length: number): string {
  const text = maskSecrets(raw);
  return text.length <= length ? text : headAndTail(text, length).join('\n[…]\n');
}

const GAP = /^\[(\d+ characters left out|[\d,]+ bytes of output were trimmed here\.)\]$/m;

const lineCount = (text: string): number => text.split('\n').length;

/** What the model is shown of a tool's output. A long one goes to a file in the run's folder. */
export function clipOutput(raw: string, runDir: string, longest: number): string {
  // Masked first, or a cut could leave half of a secret that nothing recognises.
  const text = maskSecrets(raw);
  if (text.length <= longest) return text;
  const folder = join(runDir, 'output');
  const path = join(folder, `${randomBytes(4).toString('hex')}.txt`);
  mkdirSync(folder, { recursive: true });
  writeFileSync(path, text);
  const [head, tail] = headAndTail(text, longest);
  const omitted = text.length - head.length - tail.length;
  const gap = GAP.exec(text);
  const where = gap
    ? `Not all of the output was kept: line ${lineCount(text.slice(0, gap.index))} marks a gap. The rest is in`
    : 'The whole output is in';
  return `${head}\n[${omitted} characters left out after line ${lineCount(head)} of ${lineCount(text)}. ${where} ${path}]\n${tail}`;
}
