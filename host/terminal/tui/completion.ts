// `/` completes a command and its arguments, and `@` or Tab a file of the workspace.
import { harmless } from '../../../shared/text.ts';
import { listFiles } from '../../app/workspace.ts';
import { argumentsFor } from '../arguments.ts';
import { fuzzyFilter, type AutocompleteItem, type AutocompleteProvider } from '../pi.ts';
import type { Session, SlashCommand } from '../session.ts';
import { flat } from '../views/layout.ts';

const MOST_FILES = 50;
const FRESH_MS = 5000;

/** By their beginning only: Enter runs the first one, and must not run what merely looks alike. */
function commandsFor(typed: string, commands: SlashCommand[]): AutocompleteItem[] {
  return commands
    .filter(({ name, isUnlisted }) => (isUnlisted ? name === typed : name.startsWith(typed)))
    .toSorted((a, b) => Number(b.name === typed) - Number(a.name === typed))
    .map(({ name, summary }) => ({ value: `/${name}`, label: `/${flat(name)}`, description: flat(summary) }));
}

function withFolders(files: string[]): string[] {
  const folders = files.flatMap((file) =>
    Array.from(file.matchAll(/\//g), ({ index }) => file.slice(0, index + 1)),
  );
  return [...files, ...new Set(folders)];
}

export function completion(session: Session): AutocompleteProvider {
  let listing: { at: number; names: Promise<string[]> } | undefined;

  async function filesFor(typed: string, sign: string): Promise<AutocompleteItem[]> {
    // Enter takes the first of the list, which must not replace a path outside the workspace.
    if (/^([/~]|\.\.)/.test(typed)) return [];
    if (!listing || performance.now() - listing.at > FRESH_MS) {
      const names = listFiles(session.workspace).then(
        (paths) => withFolders(paths.filter((name) => harmless(name) === name)),
        () => [],
      );
      listing = { at: performance.now(), names };
    }
    const isTyped = (name: string): boolean => name === typed || name === `${typed}/`;
    return fuzzyFilter(await listing.names, typed, (name) => name)
      .toSorted((a, b) => Number(isTyped(b)) - Number(isTyped(a)))
      .slice(0, MOST_FILES)
      .map((name) => ({ value: sign + (/\s/.test(name) ? `"${name}"` : name), label: flat(name) }));
  }

  return {
    async getSuggestions(lines, row, column, { force }) {
      const before = lines[row]?.slice(0, column) ?? '';
      const prefix = /\S*$/.exec(before)?.[0] ?? '';
      let items: AutocompleteItem[] = [];
      if (prefix.startsWith('/')) {
        if (lines.join('\n') === prefix) items = commandsFor(prefix.slice(1).toLowerCase(), session.commands);
      } else if (prefix.startsWith('@')) items = await filesFor(prefix.slice(1), '@');
      else {
        items = argumentsFor(session, row === 0 ? before : '').map(({ word, description }) => ({
          value: word,
          label: word,
          description: flat(description),
        }));
        if (items.length === 0 && force && prefix !== '') items = await filesFor(prefix, '');
      }
      return items.length > 0 ? { items, prefix } : null;
    },

    applyCompletion(lines, row, column, { value }, prefix) {
      const line = lines[row] ?? '';
      const [before, after] = [line.slice(0, column), line.slice(column)];
      const word = /\S*$/.exec(before)?.[0] ?? '';
      // Keys can come faster than the list follows them. One that was made for other text changes nothing.
      const isStale = word !== prefix && !value.startsWith(word || ' ');
      const head = isStale ? before : `${before.slice(0, column - word.length)}${value} `;
      return { lines: lines.with(row, head + after), cursorLine: row, cursorCol: head.length };
    },
  };
}
