import { cutMasked, maskSecrets } from '../../shared/secrets.ts';
import { harmless } from '../../shared/text.ts';

export const DOT = ' · ';
const LONGEST_LINE = 160;

/** Text from outside as one short line, with secrets masked and control characters removed. */
export function oneLine(text: string, longest = LONGEST_LINE): string {
  return cutMasked(maskSecrets(harmless(text)).replaceAll(/\s+/g, ' ').trim(), longest);
}

/** What a call is about: its command, pattern or path, which tools all name first. */
export function subjectOf(input: unknown): string {
  const values = typeof input === 'object' && input !== null ? Object.values(input) : [];
  return values.find((value) => typeof value === 'string') ?? '';
}
