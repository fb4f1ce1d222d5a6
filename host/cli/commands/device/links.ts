import { type Command, Option } from 'commander';
import { formatDuration } from '../../../../shared/duration.ts';
import { Exit } from '../../../../shared/error.ts';
import { harmless, plural } from '../../../../shared/text.ts';
import { type HeldLinkState, listLinks, serveLinks } from '../../../app/device/links.ts';
import { note, print, printJson } from '../../print.ts';

interface Flags {
  close?: boolean;
  json?: boolean;
  serve?: boolean;
}

function closing({ device, commands }: HeldLinkState): string {
  return commands === 0
    ? `Closed the link to ${device}.`
    : `The link to ${device} closes after the ${plural(commands, 'command')} using it.`;
}

async function show(device: string | undefined, { close, json }: Flags): Promise<void> {
  const links = await listLinks({ device, close });
  if (json) return printJson({ version: 1, links });
  if (links.length === 0) return note('No link is held.');
  if (close) return print(harmless(links.map(closing).join('\n')));
  const { formatTable } = await import('../../../view/table.ts');
  const rows = links.map((link) => [
    link.device,
    link.address,
    link.state,
    link.endsInMs === null ? '' : formatDuration(link.endsInMs),
    String(link.pid),
  ]);
  print(formatTable(['ID', 'ADDRESS', 'STATE', 'ENDS IN', 'HOLDER'], rows));
}

export function define(command: Command): void {
  command
    .description('List the links that are held open between commands, or close them.')
    .argument('[id]', 'only the link to this device')
    .option('--close', 'log out, and forget what was typed to log in')
    .option('--json', 'print the list as JSON')
    .addOption(new Option('--serve').hideHelp())
    .action(async (id: string | undefined, flags: Flags) => {
      if (!flags.serve) return show(id, flags);
      await serveLinks();
      process.exit(Exit.ok);
    });
}
