import { styleText } from 'node:util';
import type { Style } from '../../cli/print.ts';

export type { Style };

const hasColours = process.stdout.isTTY && process.stdout.hasColors();

/** Unlike `paint` it nests, and so takes only text that is clean already. */
export function tint(style: Style, text: string): string {
  return hasColours && text !== '' ? styleText(style, text, { validateStream: false }) : text;
}

export const dim = (text: string): string => tint('dim', text);
export const bold = (text: string): string => tint('bold', text);
