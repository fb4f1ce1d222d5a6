// What may follow a slash command: the words in its usage, the values of flags, and what the command itself adds.
import { FLAG_VALUES, plain, type Candidate } from '../app/settings/choices.ts';
import type { Session } from './session.ts';

/** In `[show ID | add allow|deny RULE]` the lower-case words are typed as they stand. */
function wordsInUsage(usage: string, before: string[]): string[] {
  return usage
    .replaceAll(/[[\]]/g, '')
    .split(' | ')
    .map((form) => form.split(' ').map((place) => place.split('|')))
    .filter((form) => before.every((word, at) => form[at]?.includes(word)))
    .flatMap((form) => form[before.length] ?? [])
    .filter((word) => /^[a-z][a-z-]*$/.test(word));
}

/** For the last word of `line`, where that follows a command's name. */
export function argumentsFor(session: Session, line: string): Candidate[] {
  const [first = '', ...before] = line.split(/\s+/);
  const last = before.pop()?.toLowerCase();
  const command = first.startsWith('/') ? session.find(first.slice(1).toLowerCase()) : undefined;
  if (command?.usage === undefined || last === undefined) return [];
  const [, flag = ''] = /^--([a-z-]+)$/.exec(before.at(-1) ?? '') ?? [];
  try {
    const all = Object.hasOwn(FLAG_VALUES, flag)
      ? plain(FLAG_VALUES[flag]?.())
      : [...plain(wordsInUsage(command.usage, before)), ...(command.values?.(session, before) ?? [])];
    return [...new Map(all.map((one) => [one.word, one])).values()].filter(
      ({ word }) => word.toLowerCase().startsWith(last) && /^[^\s\p{C}]+$/u.test(word),
    );
  } catch {
    // A damaged file is for the command to report. Here that would repeat with each key.
    return [];
  }
}
