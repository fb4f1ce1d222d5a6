// What a shipped app adds to its folder:
//   data/                   MOSS_DATA_DIR, which no release touches
//   service/agent.cjs       the supervisor's own copy of the agent, which no upgrade prunes
//   service/start.sh        starts the supervisor. A unit, a crontab line or the agent runs it
//   service/boot.json       how that is arranged on this board
//   service/definitions/    by tree: the commands and the environment. They hold secrets
//   service/products/       by tree: what the build made
//   service/shipments.json  the last shipments, and how each went
//   service/status.json     what the supervisor is doing
//   service/log, log.1
import { basename, dirname, join } from 'node:path';
import { shortHash } from '../../shared/agent-folder.ts';
import { Family } from '../jobs/family.ts';
import { ownerMark } from '../jobs/owner.ts';
import { prepareHome } from '../launch.ts';
import { namesIn } from '../proc.ts';

export function appHomes(agentFolder: string): string[] {
  const apps = join(agentFolder, 'apps');
  return namesIn(apps)
    .toSorted()
    .map((name) => join(apps, name));
}

export const agentFolderOf = (home: string): string => dirname(dirname(home));
export const dataPath = (home: string): string => join(home, 'data');
export const servicePath = (home: string, ...names: string[]): string => join(home, 'service', ...names);

/** Makes its folder, which is closed to other users as the agent's own is. */
export const socketOf = (home: string): string =>
  prepareHome(agentFolderOf(home), shortHash(`service ${basename(home)}`)).socket;

export const ownerOf = (home: string): string => `service ${home}`;

/** All that the service has started, also under a supervisor that has died since. */
export const familyOf = (home: string): Family =>
  new Family({ pid: NaN, startTicks: 0, token: 'none', pipes: [], owners: [ownerMark(ownerOf(home))] });
