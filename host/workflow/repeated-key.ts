import { LineCounter, parseDocument } from 'yaml';

/** JSON.parse keeps the last of two equal keys, which would silently drop an acceptance. */
export function repeatedKeyIn(json: string): { key: string; line: number } | undefined {
  const lineCounter = new LineCounter();
  const { errors } = parseDocument(json, { lineCounter, prettyErrors: false, logLevel: 'error' });
  const offset = errors.find(({ code }) => code === 'DUPLICATE_KEY')?.pos[0];
  if (offset === undefined) return undefined;
  return { key: /"([^"]*)"/.exec(json.slice(offset))?.[1] ?? '', line: lineCounter.linePos(offset).line };
}
