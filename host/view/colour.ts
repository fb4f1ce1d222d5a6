import { styleText } from 'node:util';
import { maskSecrets } from '../../shared/secrets.ts';
import { harmless } from '../../shared/text.ts';

export type Style = Parameters<typeof styleText>[0];

/** Colours text where the stream is a terminal that wants colour. The text itself is made harmless. */
export function paint(style: Style, text: string, stream: NodeJS.WriteStream = process.stdout): string {
  const plain = maskSecrets(harmless(text));
  return stream.isTTY && stream.hasColors() ? styleText(style, plain, { validateStream: false }) : plain;
}

const hasColours = process.stdout.isTTY && process.stdout.hasColors();

/** Unlike `paint` it nests, and so takes only text that is clean already. */
export function tint(style: Style, text: string): string {
  return hasColours && text !== '' ? styleText(style, text, { validateStream: false }) : text;
}

export const dim = (text: string): string => tint('dim', text);
export const bold = (text: string): string => tint('bold', text);
