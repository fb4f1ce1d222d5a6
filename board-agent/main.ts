// The agent's command line. Each command loads only what it needs.
import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { AGENT_FOLDER, shortHash, type AgentAddress } from '../shared/agent-folder.ts';
import { messageOf } from '../shared/error.ts';
import { closeInherited } from '../shared/inherited-files.ts';
import { forgetAllocatorSetting, prepareHome, reachAgent, relay } from './launch.ts';

const USAGE = `Usage: node agent.cjs COMMAND [--dir FOLDER]
  start [--marker TEXT]   start the agent unless it runs, then print TEXT and its address as one line
  relay [--marker TEXT]   the same, then join standard input and output to it
  serve                   be the agent
  stop                    stop every job and every agent of the folder
  purge                   delete the folder's apps and checks, keep what others wrote in them, and say where
  recover                 stop what the jobs of dead agents left running, and start the services that are due
  supervise APP           keep a shipped app's service up
  unship                  stop every service for good, and keep its data
  overdue JOB             stop a job whose agent has let its time limit pass
  inventory               print the board's inventory as JSON`;

async function recover(folder: string): Promise<void> {
  const { JobStore } = await import('./jobs/store.ts');
  await (await import('./jobs/recovery.ts')).settleAll(new JobStore(folder));
}

async function main(): Promise<void> {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      dir: { type: 'string' },
      marker: { type: 'string' },
      detached: { type: 'boolean' },
      by: { type: 'string' },
    },
  });
  const [command, name = ''] = positionals;
  const folder = resolve(homedir(), values.dir ?? AGENT_FOLDER);
  const hash = shortHash(readFileSync(__filename));
  switch (command) {
    case 'start':
    case 'relay': {
      const home = prepareHome(folder, hash);
      const socket = await reachAgent(home);
      const address: AgentAddress = { socket: home.socket };
      process.stdout.write(`${values.marker ?? ''}${JSON.stringify(address)}\n`);
      return command === 'relay' ? relay(socket) : void socket.destroy();
    }
    case 'serve':
      if (values.detached) closeInherited();
      forgetAllocatorSetting();
      return (await import('./serve.ts')).serve(prepareHome(folder, hash), values.detached === true);
    case 'stop':
      await (await import('./residents.ts')).stopOtherAgents(folder);
      return recover(folder);
    case 'purge':
      return console.log((await (await import('./releases/purge.ts')).purge(folder)).join('\n'));
    case 'recover':
      await recover(folder);
      return (await import('./services/control.ts')).reviveServices(folder);
    case 'supervise': {
      forgetAllocatorSetting();
      const { supervise } = await import('./services/supervisor.ts');
      return supervise(join(folder, 'apps', name), hash, values.by ?? 'moss');
    }
    case 'unship':
      return console.log((await (await import('./services/purge.ts')).purgeServices(folder)).join('\n'));
    case 'overdue': {
      const { JobStore } = await import('./jobs/store.ts');
      return (await import('./jobs/backstop.ts')).stopOverdue(new JobStore(folder), name);
    }
    case 'inventory':
      return console.log(JSON.stringify(await (await import('./gather-inventory.ts')).gatherInventory()));
    default:
      throw new Error(USAGE);
  }
}

main().catch((error: unknown) => {
  process.stderr.write(`${messageOf(error)}\n`, () => process.exit(1));
});
