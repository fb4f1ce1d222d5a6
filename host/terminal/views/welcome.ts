import { homedir } from 'node:os';
import { sep } from 'node:path';
import { VERSION } from '../../../shared/version.ts';
import type { RunRecord } from '../../ledger/record.ts';
import type { Block } from '../screen.ts';
import { dim, tint } from '../../view/colour.ts';
import { fitting, flat, hang } from './layout.ts';
import { runsView } from './verdict.ts';

export function welcomeView(workspace: string, last: RunRecord | undefined): Block {
  const place = (workspace + sep).startsWith(homedir() + sep)
    ? `~${workspace.slice(homedir().length)}`
    : workspace;
  const hints = ['/help for commands', '@ for files', '! for a shell command'];
  return (width, isOpen) => [
    ...hang(tint('green', '❋ '), `${tint(['bold', 'green'], 'moss')} ${dim(VERSION)}  ${flat(place)}`, width),
    dim(fitting(width, `  ${hints.join(' · ')}`, `  ${hints.slice(0, 2).join(' · ')}`)),
    ...(last ? ['', dim('  Last run'), ...runsView([last])(width, isOpen)] : []),
  ];
}
