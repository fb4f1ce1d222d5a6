// From a name that a host has sent to its folder. It stands apart so that a supervisor loads none of the contract.
import { join } from 'node:path';
import { refuse } from '../../shared/error.ts';
import { NAME_PATTERN } from '../../shared/release-wire.ts';

export function homeOf(agentFolder: string, kind: 'checks' | 'apps', name: string): string {
  if (NAME_PATTERN.test(name)) return join(agentFolder, kind, name);
  refuse(`"${name}" cannot be the name of a folder on the board.`);
}

export const appHome = (agentFolder: string, name: string): string => homeOf(agentFolder, 'apps', name);
