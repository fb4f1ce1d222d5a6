import type { Command } from 'commander';
import { note, print, printJson } from '../print.ts';
import { describePeers } from '../../app/runs/peers.ts';
import { formatPeer } from '../../view/peers.ts';

function list({ json }: { json?: boolean }): void {
  const peers = describePeers();
  if (json) printJson({ version: 1, peers });
  else if (peers.length === 0) note('No run of yours is live.');
  else print(peers.map(formatPeer).join('\n\n'));
}

export function define(command: Command): void {
  command
    .description('List your live conversations and goals, in every project, with their lanes.')
    .option('--json', 'print them as JSON')
    .action(list);
}
