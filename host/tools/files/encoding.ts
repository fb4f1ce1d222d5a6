// A file's bytes as text and back. A file that is not UTF-8 keeps every byte that an edit does not name.
import { isUtf8 } from 'node:buffer';
import { decodeText } from '../../../shared/text.ts';

/** One character of GBK or GB 18030, or else one high byte. Its later bytes may look like ASCII, and are not. */
const FOREIGN = /[\x81-\xfe]\d[\x81-\xfe]\d|[\x81-\xfe][\x40-\x7e\x80-\xfe]|[\x80-\xff]/g;
/** Characters for private use stand in for bytes whose meaning is unknown. */
const FIRST_STAND_IN = 0xf0000;
const STAND_IN = /[\u{f0000}-\u{10ffff}]/gu;

export interface Decoded {
  text: string;
  /** Throws if the text has a character that the file's encoding may not hold. */
  encode: (text: string) => Buffer;
  /** For the model, if the file is not UTF-8. */
  note?: string;
}

export const NEW_FILE: Pick<Decoded, 'encode'> = { encode: (text) => Buffer.from(text) };

/** Each unit's character, if the file reads as Chinese. Latin-1 can be valid GBK too, but has few pairs of high bytes. */
function asChinese(units: string[]): string[] | undefined {
  const decoder = new TextDecoder('gb18030');
  const characters = units.map((unit) => decoder.decode(Buffer.from(unit, 'latin1')));
  const isLikely = 2 * units.filter((unit) => /^[\xa1-\xfe]{2}$/.test(unit)).length >= units.length;
  const isExact = !characters.includes('\ufffd') && new Set(characters).size === units.length;
  return isLikely && isExact ? characters : undefined;
}

/** `shown` is for reading only. */
export function decodeFile(bytes: Buffer): Decoded & { shown: string } {
  if (isUtf8(bytes)) return { ...NEW_FILE, text: bytes.toString(), shown: decodeText(bytes) };
  const raw = bytes.toString('latin1');
  const units = [...new Set(raw.match(FOREIGN))];
  const chinese = asChinese(units);
  const characterOf = new Map(
    units.map((unit, index) => [unit, chinese?.[index] ?? String.fromCodePoint(FIRST_STAND_IN + index)]),
  );
  const unitOf = new Map([...characterOf].map(([unit, character]) => [character, unit]));
  const restore = (character: string): string => {
    const unit = unitOf.get(character);
    if (unit === undefined) throw new Error(`It is not UTF-8, so "${character}" cannot go in. Write ASCII.`);
    return unit;
  };
  const text = raw.replaceAll(FOREIGN, (unit) => characterOf.get(unit) ?? unit);
  return {
    text,
    shown: chinese ? text : decodeText(bytes),
    encode: (edited) => Buffer.from(edited.replaceAll(/[^\0-\x7f]/gu, restore), 'latin1'),
    note: `This file is not UTF-8. ${chinese ? 'It is shown as GBK' : 'Unknown bytes are shown as \ufffd'}. Edit only its ASCII parts; the other bytes are then kept.`,
  };
}

export const withoutStandIns = (text: string): string => text.replaceAll(STAND_IN, '\ufffd');
