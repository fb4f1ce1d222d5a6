import type { Command } from 'commander';
import { type ExtensionKind, listExtensions } from '../../app/extensions/list.ts';
import { oneLine } from '../../view/line.ts';
import { shortPath } from '../../view/path.ts';
import { note, print, printJson, warn } from '../print.ts';
import { openSettings } from './open.ts';
import { formatTable } from '../../view/table.ts';

/** Makes the command list the extensions of these kinds. `none` is said where there are none. */
export function listsExtensions(command: Command, kinds: ExtensionKind[], none: string): void {
  command.option('--json', 'print JSON').action(async ({ json }: { json?: boolean }) => {
    const { extensions: found, problems } = await listExtensions(await openSettings(), kinds);
    for (const problem of problems) warn(problem);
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
