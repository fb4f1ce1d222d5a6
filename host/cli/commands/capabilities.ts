import type { Command } from 'commander';
import { CAPABILITY_KINDS, listCapabilities, type Capability } from '../../app/extensions/capabilities.ts';
import { oneLine } from '../../view/line.ts';
import { oneOf } from '../../app/commands/flags.ts';
import { note, print, printJson } from '../print.ts';
import { loadProgram, type OtherFrontEnds } from '../program.ts';
import { openSettings } from '../settings/open.ts';
import { formatTable } from '../../view/table.ts';

const KINDS = ['command', ...CAPABILITY_KINDS];

async function listCommands(others: OtherFrontEnds): Promise<Capability[]> {
  const { commands } = await loadProgram(['--help'], others);
  return commands.map((command) => ({
    kind: 'command',
    name: command.name(),
    description: command.description(),
  }));
}

export function define(command: Command, others: OtherFrontEnds): void {
  command
    .description('List what moss can do in this workspace: its commands, tools, devices and more.')
    .option('--kind <kind>', KINDS.join(', '), oneOf(KINDS))
    .option('--json', 'print JSON')
    .action(async ({ kind, json }: { kind?: string; json?: boolean }) => {
      const isWanted = (candidate: string): boolean => kind === undefined || kind === candidate;
      const capabilities = [
        ...(isWanted('command') ? await listCommands(others) : []),
        ...(await listCapabilities(await openSettings(), CAPABILITY_KINDS.filter(isWanted), (text) =>
          note(text, 'yellow'),
        )),
      ];
      if (json) return printJson({ version: 1, capabilities });
      if (capabilities.length === 0) return note(`This workspace has nothing of kind ${kind}.`);
      const rows = capabilities.map((found) => [found.kind, found.name, oneLine(found.description, 90)]);
      print(formatTable(['KIND', 'NAME', 'WHAT IT IS'], rows));
    });
}
