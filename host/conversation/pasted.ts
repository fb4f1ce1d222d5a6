// A pasted log names keys and private files as readily as its user does, and must not open them.
import { isOnlyPaths, mentionsIn, type Exists } from './mentions.ts';

/**
 * The paths in a message that its user surely chose. `pastes` are those that the terminal saw. It misses
 * what comes from the history, an editor or `"$(cat log)"`, so among several lines a path needs its `@` too.
 */
export function chosenPaths(message: string, pastes: readonly string[], exists: Exists): Set<string> {
  const dropped: string[] = [];
  let rest = message;
  for (const paste of pastes.toSorted((a, b) => b.length - a.length)) {
    if (!rest.includes(paste)) continue;
    if (isOnlyPaths(paste, exists)) dropped.push(paste);
    else if (/[/\\\n]/.test(paste)) rest = rest.replaceAll(paste, ' ');
  }
  const isOneLine = !/[\r\n]/.test(rest.trim());
  // What is left of a paste that was edited afterwards.
  const leftovers = pastes
    .filter((paste) => !isOneLine && paste.includes('\n'))
    .flatMap((paste) => paste.split('\n').filter((line) => /[@＠]/.test(line) && /[/\\]/.test(line)));
  for (const line of leftovers) rest = rest.replaceAll(line.trim(), ' ');
  const mentions = [
    ...mentionsIn(rest, exists).filter(({ hasAt }) => hasAt || isOneLine),
    ...dropped.flatMap((paste) => mentionsIn(paste, exists)),
  ];
  return new Set(mentions.map(({ path }) => path));
}
