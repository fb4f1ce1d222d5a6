// The end of a stream of output, as a terminal would have left it, and safe to show.
import { stripVTControlCharacters } from 'node:util';
import { cutMasked, maskCutSecrets, maskSecrets } from './secrets.ts';
import { harmless } from './text.ts';

const KEPT_CHARACTERS = 32 * 1024;
const LONGEST_LINE = 400;
/** The rest of it is still on its way. */
const BEGUN_ESCAPE = /\x1b(\[[0-?]{0,40}|\][^\x07\x1b\n]{0,400}|\()?$/;

/** A progress bar draws over itself after a carriage return, and a spinner after a backspace. */
function lastDrawn(line: string): string {
  const kept: string[] = [];
  for (const sign of line.split('\r').findLast((part) => part.trim() !== '') ?? '') {
    if (sign === '\b') kept.pop();
    else if (sign !== '\x07') kept.push(sign);
  }
  return kept.join('').trimEnd();
}

/** Whole output, with each progress bar at its last state. */
export function withoutFrames(text: string): string {
  if (!/[\r\x08]/.test(text)) return text;
  // A last frame that only erases the line must not count as one.
  return stripVTControlCharacters(maskSecrets(text)).split('\n').map(lastDrawn).join('\n');
}

/** Takes any amount of text in bounded memory. The work is done when the lines are asked for. */
export class LastLines {
  #text = '';

  add(text: string): void {
    this.#text += text;
    if (this.#text.length > 2 * KEPT_CHARACTERS) this.#text = this.#text.slice(-KEPT_CHARACTERS);
  }

  /** Blank lines are left out. */
  take(most: number): string[] {
    // A colour code may split a secret, and so may either end of what is kept.
    const plain = stripVTControlCharacters(maskSecrets(this.#text).replace(BEGUN_ESCAPE, ''));
    const lines: string[] = [];
    for (const line of maskCutSecrets(plain).split('\n').reverse()) {
      if (lines.length === most) break;
      const drawn = lastDrawn(line);
      if (drawn !== '') lines.unshift(cutMasked(harmless(drawn), LONGEST_LINE));
    }
    return lines;
  }
}
