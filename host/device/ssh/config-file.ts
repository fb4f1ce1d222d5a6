// The lines of an ssh_config file, cut into words as OpenSSH cuts them.
import { readdirSync, statSync } from 'node:fs';
import { join, parse as parsePath } from 'node:path';
import picomatch from 'picomatch';
import { Exit, MossError } from '../../../shared/error.ts';
import { readTextFile } from '../../config/json-file.ts';

/** The first line of what `moss device ssh-config` writes. */
export const OWN_HEADING =
  '# The boards of `moss device list`. Written by `moss device ssh-config`: edits here are lost.';

export interface ConfigLine {
  /** In lower case. */
  keyword: string;
  words: string[];
  /** All that follows the keyword, as it was written. */
  rest: string;
  /** `file:line` */
  where: string;
}

export function badLine(where: string, why: string): MossError {
  return new MossError(Exit.config, `Cannot read ${where}: ${why}.`, { next: 'Correct that line.' });
}

function wordsOf(text: string, where: string): string[] {
  const words: string[] = [];
  let word: string | undefined;
  let quote = '';
  for (let at = 0; at < text.length; at++) {
    const [letter, next] = [text.charAt(at), text.charAt(at + 1)];
    if (word === undefined && letter === '#') break;
    if (!quote && (letter === ' ' || letter === '\t')) {
      if (word !== undefined) words.push(word);
      word = undefined;
      continue;
    }
    word ??= '';
    // On Windows two backslashes begin the name of a pipe or a share.
    const isEscape =
      /['"]/.test(next) || (next === ' ' && !quote) || (next === '\\' && process.platform !== 'win32');
    if (letter === '\\' && isEscape) word += text.charAt(++at);
    else if (quote ? letter === quote : /['"]/.test(letter)) quote = quote ? '' : letter;
    else word += letter;
  }
  if (quote) throw badLine(where, 'a quote is not closed');
  return word === undefined ? words : [...words, word];
}

/** moss's own list gives no lines: it is made from these settings, and would hide each later change to them. */
export function linesOf(path: string): ConfigLine[] {
  const text = readTextFile(path) ?? '';
  if (text.startsWith(OWN_HEADING) && !/[/\\]\.ssh[/\\]config$/.test(path)) return [];
  return text.split('\n').flatMap((line, index) => {
    const [, keyword, rest = ''] = /^"?([^\s="#][^\s="]*)"?\s*=?\s*(.*)$/s.exec(line.trim()) ?? [];
    const where = `${path}:${index + 1}`;
    return keyword === undefined
      ? []
      : { keyword: keyword.toLowerCase(), words: wordsOf(rest, where), rest, where };
  });
}

function statOf(path: string): ReturnType<typeof statSync> {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

/** The files that an `Include` names, in order. */
export function filesMatching(pattern: string): string[] {
  const { root } = parsePath(pattern);
  let paths = [root];
  for (const part of pattern.slice(root.length).split(/[/\\]/)) {
    paths = paths.flatMap((folder) => {
      if (!/[*?[]/.test(part)) return join(folder, part);
      if (!statOf(folder)?.isDirectory()) return [];
      const fits = picomatch(part, { nobrace: true, noextglob: true, nonegate: true, posix: true });
      const names = readdirSync(folder).filter((name) => fits(name));
      return names.toSorted().map((name) => join(folder, name));
    });
  }
  return paths.filter((path) => statOf(path)?.isFile());
}
