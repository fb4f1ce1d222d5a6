import { stripVTControlCharacters } from 'node:util';

/** UTF-8, less its byte order mark. */
export function decodeText(bytes: Uint8Array): string {
  return new TextDecoder().decode(bytes);
}

/** For a file that a shell may have written: `>` in Windows PowerShell gives UTF-16. */
export function decodeSaved(bytes: Uint8Array): string {
  return new TextDecoder(bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf-16le' : 'utf-8').decode(bytes);
}

/** Text from a board, a tool or a model, made unable to drive a terminal. Tabs and line feeds stay. */
export function harmless(text: string): string {
  return stripVTControlCharacters(text)
    .replaceAll(/\r\n?/g, '\n')
    .replaceAll(/[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g, '\ufffd');
}

/** One word for a POSIX shell, quoted only where it has to be. */
export function shellWord(text: string): string {
  return /^[\w@%+:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

/** The same for cmd.exe, where single quotes are plain text. */
export function cmdWord(text: string): string {
  return /^[\w@+:./\\-]+$/.test(text) ? text : `"${text.replaceAll('"', '""')}"`;
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}
