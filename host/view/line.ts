import { cutMasked, maskSecrets } from '../../shared/secrets.ts';
import { harmless } from '../../shared/text.ts';

const LONGEST_LINE = 160;

/** Text from outside as one short line, with secrets masked and control characters removed. */
export function oneLine(text: string, longest = LONGEST_LINE): string {
  return cutMasked(maskSecrets(harmless(text)).replaceAll(/\s+/g, ' ').trim(), longest);
}
