import { homedir } from 'node:os';
import { relative, sep } from 'node:path';
import type { Command } from 'commander';
import { isWithin } from '../policy/paths.ts';
import { EXTENSION_FINDERS, type ExtensionKind, takeInventory } from '../sdk/extension-list.ts';
import { oneLine } from '../view/line.ts';
import { note, print, printJson } from './print.ts';
import { openSettings } from './settings.ts';
import { formatTable } from '../view/table.ts';

/** From the current folder, or from the home. */
export function shortPath(path: string): string {
  if (isWithin(path, process.cwd())) return relative(process.cwd(), path) || '.';
  return isWithin(path, homedir()) ? `~${sep}${relative(homedir(), path)}` : path;
}

/** Makes the command list the extensions of these kinds. `none` is said where there are none. */
export function listsExtensions(command: Command, kinds: ExtensionKind[], none: string): void {
  command.option('--json', 'print JSON').action(async ({ json }: { json?: boolean }) => {
    const settings = await openSettings();
    const inventory = await takeInventory(settings);
    const { problems } = inventory;
    for (const problem of problems) note(problem, 'yellow');
    const found = kinds.flatMap((kind) =>
      EXTENSION_FINDERS[kind](settings, inventory).map((row) => ({ kind, ...row })),
    );
    if (json) return printJson({ version: 1, extensions: found, problems });
    if (found.length === 0) return note(none);
    const rows = found.map(({ name, description, file }) => [
      name,
      oneLine(description, 70),
      file ? shortPath(file) : 'built in',
    ]);
    print(formatTable(['NAME', 'WHAT IT IS', 'FROM'], rows));
  });
}
