// What moss stores is keyed by the workspace's path and the machine's name. So a set is made, and opened,
// where both are always the same: bubblewrap shows a scratch folder at one path, under one host name.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { textAt } from '../support/chat.ts';
import { startModel } from '../support/model.ts';
import { homeEnvironment } from '../support/moss.ts';
import { scratch } from '../support/scratch.ts';

const PLACE = '/tmp/moss-stored';

/** A user of this binary, with `home/` and `robot/` in `root`. Their `local` is the board. */
export async function openDesk(binary: string) {
  const root = scratch();
  const [home, workspace] = [join(root, 'home'), join(root, 'robot')];
  for (const folder of [PLACE, home, workspace]) mkdirSync(folder, { recursive: true });
  const model = await startModel();
  const env = {
    ...homeEnvironment(`${PLACE}/home`),
    ...model.env,
    PATH: '/usr/bin:/bin',
    MOSS_AGENT_IDLE: '20s',
  };
  const view = `--dev-bind / / --unshare-uts --hostname desk --chdir ${PLACE}/robot`.split(' ');

  async function moss(...args: string[]) {
    const child = spawn('bwrap', [...view, '--bind', root, PLACE, process.execPath, binary, ...args], {
      env,
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    const [stdout, stderr, [code]] = await Promise.all([
      text(child.stdout),
      text(child.stderr),
      once(child, 'close'),
    ]);
    return { code, stdout, all: stdout + stderr };
  }

  /** What a command printed. It must exit with this code. */
  async function exits(code: number, ...args: string[]) {
    const result = await moss(...args);
    if (result.code !== code) throw new Error(`moss ${args.join(' ')} exited ${result.code}:\n${result.all}`);
    return result.stdout;
  }

  return {
    root,
    home,
    workspace,
    model,
    moss,
    exits,
    ok: (...args: string[]) => exits(0, ...args),
    json: async (code: number, ...args: string[]) => JSON.parse(await exits(code, ...args, '--json')),
    read: (name: string) => textAt(workspace, name),
  };
}
