// Expands words as far as that is possible without running anything.
import { posix } from 'node:path';
import type { Word, WordPart } from 'unbash';
import { isOnWindows, locateOnWindows } from '../windows-paths.ts';
import type { Place } from './step.ts';

export interface ShellScope extends Place {
  /** Undefined keeps every variable as written. */
  variables: Map<string, string> | undefined;
}

const MOST_ALTERNATIVES = 64;
/** Assignments can double a value on each line. */
const LONGEST_VALUE = 4096;
/** Marks where an unquoted value splits into words. No argument can hold it. */
const BREAK = '\0';

export function isUnknown(word: string): boolean {
  return /[$`]|^[<>]\(/.test(word);
}

/** `path` as seen from the place. One that starts with an expansion cannot be placed, and stays. */
export function locate(path: string, { cwd }: Pick<Place, 'cwd'>): string {
  if (/^[$`]|^[<>]\(/.test(path)) return path;
  if (isOnWindows(cwd) || /^[a-z]:\\/i.test(path)) return locateOnWindows(path, cwd);
  if (!path.startsWith('/') && !cwd.startsWith('/')) return `${cwd}/${path}`;
  return posix.resolve(cwd, path);
}

function valueOf(name: string, scope: ShellScope): string | undefined {
  const value = scope.variables?.get(name);
  if (value !== undefined) return value.length > LONGEST_VALUE ? undefined : value;
  if (!scope.variables) return undefined;
  return name === 'HOME' ? scope.home : name === 'PWD' ? scope.cwd : undefined;
}

function knownValue(part: WordPart, scope: ShellScope): string | undefined {
  if (part.type === 'SimpleExpansion') return valueOf(part.text.slice(1), scope);
  if (!scope.variables) return undefined;
  if (part.type === 'CommandExpansion') {
    const inner = part.text.replaceAll(/^\$\(|^`|[)`]$/g, '').trim();
    return inner === 'pwd' ? scope.cwd : /^(?:which|command -v|echo) ([\w ./-]+)$/.exec(inner)?.[1];
  }
  if (part.type !== 'ParameterExpansion' || part.prefix || part.index) return undefined;
  const { operation } = part;
  const value = valueOf(part.parameter, scope);
  if (!operation) return value;
  if (operation.type !== 'Default' || operation.operator.endsWith('+')) return undefined;
  return value ?? (operation.operator.endsWith('?') ? undefined : expandToText(operation.operand, scope));
}

function expandPart(part: WordPart, scope: ShellScope, splits: boolean): string[] {
  switch (part.type) {
    case 'Literal':
    case 'Glob':
    case 'SingleQuoted':
    case 'AnsiCQuoted':
      return [part.value];
    case 'DoubleQuoted':
    case 'LocaleString':
      return [joinParts(part.parts, scope)];
    case 'BraceExpansion':
      return splits && /^\{[^{}]*,[^{}]*\}$/.test(part.text)
        ? part.text
            .slice(1, -1)
            .replaceAll(/["'\\]/g, '')
            .split(',')
        : [part.text];
    default: {
      const value = knownValue(part, scope);
      if (value === undefined) return [part.text];
      return [splits && !isUnknown(value) ? value.replaceAll(/\s+/g, BREAK) : value];
    }
  }
}

export function joinParts(parts: readonly WordPart[], scope: ShellScope): string {
  return parts.flatMap((part) => expandPart(part, scope, false)).join('');
}

function expandTilde(value: string, word: Word, { home }: Place): string {
  if (!word.text.startsWith('~')) return value;
  return value.replace(/^~([\w-]*)(?=\/|$)/, (_all, user: string) =>
    user === '' ? home : user === 'root' ? '/root' : `/home/${user}`,
  );
}

/** As the right side of an assignment: always one piece of text. */
export function expandToText(word: Word, scope: ShellScope): string {
  return expandTilde(word.parts ? joinParts(word.parts, scope) : word.value, word, scope);
}

/** As an argument: braces and unquoted variables can make it several. */
export function expandWord(word: Word, scope: ShellScope): string[] {
  if (!word.parts) return [expandTilde(word.value, word, scope)];
  let values = [''];
  for (const part of word.parts) {
    const endings = expandPart(part, scope, true);
    const fits = values.length * endings.length <= MOST_ALTERNATIVES;
    values = values.flatMap((start) => (fits ? endings : ['$MANY']).map((ending) => start + ending));
  }
  return values.flatMap((value) => {
    const whole = expandTilde(value, word, scope);
    return whole.includes(BREAK) ? whole.split(BREAK).filter(Boolean) : [whole];
  });
}
