// Fitting text to a width. Whatever comes from outside goes through `clean`, `flat` or `exact` first.
import { maskSecrets } from '../../../shared/secrets.ts';
import { harmless, plural } from '../../../shared/text.ts';
import { truncateToWidth, visibleWidth, wrapTextWithAnsi } from '../pi.ts';
import type { Block } from '../screen.ts';
import { dim, tint, type Style } from '../../view/colour.ts';

const CONTROL_PICTURES = 0x2400;

/** For the editor, which keeps tabs. */
export const editable = (text: string): string => harmless(maskSecrets(text));

export const clean = (text: string): string => editable(text).replaceAll('\t', '    ');

/** As one line. */
export const flat = (text: string): string => clean(text).replaceAll(/\s+/g, ' ').trim();

/** For what the user approves. Dropping a control sequence could hide a part of a command, so each is drawn. */
export function exact(text: string): string {
  const picture = (sign: string): string => String.fromCodePoint(CONTROL_PICTURES + sign.charCodeAt(0));
  return clean(
    maskSecrets(text)
      .replaceAll('\r\n', '\n')
      .replaceAll(/[\0-\x08\x0b-\x1f]/g, picture)
      .replaceAll(/[\x7f-\x9f]/g, '\ufffd'),
  );
}

export function cut(line: string, width: number): string {
  if (visibleWidth(line) <= width) return line;
  const short = truncateToWidth(line, Math.max(0, width), '…');
  // It adds a reset, even to text that has no colour.
  return line.includes('\x1b') ? short : short.replaceAll('\x1b[0m', '');
}

export const pad = (text: string, width: number): string =>
  text + ' '.repeat(Math.max(0, width - visibleWidth(text)));

/** Wraps behind `lead`, and lines the rest up under the text. */
export function hang(lead: string, text: string, width: number, under?: string): string[] {
  const indent = visibleWidth(lead);
  return wrapTextWithAnsi(text, Math.max(2, width - indent)).map(
    (line, index) => (index === 0 ? lead : (under ?? ' '.repeat(indent))) + line,
  );
}

/** One line with a text at each end. The left one gives way. */
export function spread(left: string, right: string, width: number): string {
  const room = width - visibleWidth(right);
  return right === '' ? cut(left, width) : pad(cut(left, room - 1), room) + right;
}

/** The first of these that fits, or else the last. */
export function fitting(width: number, ...lines: string[]): string {
  return lines.find((line) => visibleWidth(line) <= width) ?? cut(lines.at(-1) ?? '', width);
}

/** At most `most` lines from one end, and a count of the others. */
export function fold(lines: string[], most: number, keep: 'head' | 'tail' = 'head'): string[] {
  if (lines.length <= most + 1) return lines;
  const more = dim(`  … ${plural(lines.length - most, 'more line')} (ctrl+o)`);
  return keep === 'head' ? [...lines.slice(0, most), more] : [more, ...lines.slice(lines.length - most)];
}

export function paragraph(text: string, style?: Style): Block {
  return (width) => hang('  ', style ? tint(style, clean(text)) : clean(text), width);
}

export function stack(...blocks: Block[]): Block {
  return (width, isOpen) => blocks.flatMap((block) => block(width, isOpen));
}

/** Names with their meanings beside them or, on a narrow screen, below. */
export function definitions(rows: [name: string, meaning: string][]): Block {
  const column = Math.max(0, ...rows.map(([name]) => visibleWidth(flat(name)))) + 2;
  return (width) =>
    rows.flatMap(([name, meaning]) => {
      const term = tint('cyan', flat(name));
      return width - column >= 24
        ? hang(`  ${pad(term, column)}`, flat(meaning), width)
        : [...hang('  ', term, width), ...hang('    ', flat(meaning), width)];
    });
}

export function meter(share: number, width: number): string {
  const filled = Math.round(Math.min(1, Math.max(0, share)) * width);
  return tint('cyan', '━'.repeat(filled)) + dim('─'.repeat(Math.max(0, width - filled)));
}

/** `lines` have four columns less than `width`. */
export function frame(title: string, aside: string, lines: string[], width: number): string[] {
  const tail = aside === '' ? '' : ` ${aside} `;
  const head = ` ${cut(title, width - visibleWidth(tail) - 7)} `;
  const rule = '─'.repeat(Math.max(0, width - visibleWidth(head + tail) - 4));
  return [
    dim('╭─') + head + dim(`${rule}${tail}─╮`),
    ...lines.map((line) => `${dim('│')} ${pad(cut(line, width - 4), width - 4)} ${dim('│')}`),
    dim(`╰${'─'.repeat(Math.max(0, width - 2))}╯`),
  ];
}
