// A board behind a real sshd that can be rebooted and unplugged. Its boot id and its date are its own, and every
// program that a reboot may call is a stand-in, so nothing here reaches the machine that runs the tests.
import { randomUUID } from 'node:crypto';
import { chmodSync, existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { kill } from '../../support/processes.ts';
import { scratch } from '../../support/scratch.ts';
import { listen, startSshd } from '../../support/sshd.ts';

const OWN_KERNEL = `
  const [fs, os] = [require('fs'), require('os')];
  const { readFileSync } = fs;
  const at = (name) => process.env.HOME + '/' + name;
  fs.readFileSync = (path, ...rest) => readFileSync(String(path).endsWith('/boot_id') ? at('boot') : path, ...rest);
  os.uptime = () => (performance.timeOrigin + performance.now() - fs.statSync(at('boot')).mtimeMs) / 1000;
  const wrongMs = Math.round((Math.random() - 0.5) * 1e12);
  const { now } = Date;
  Date.now = () => now() + wrongMs;
  if (process.argv.includes('serve')) {
    fs.writeFileSync(at('agent.pid.new'), String(process.pid));
    fs.renameSync(at('agent.pid.new'), at('agent.pid'));
  }`;

const STAND_INS = {
  id: 'echo 1000',
  sudo: '[ -e ~/may-sudo ] && shift && exec "$@"; echo "sudo: a password is required" >&2; exit 1',
  systemctl: 'echo "Interactive authentication required." >&2; exit 1',
  reboot: 'echo $$ > ~/boot.new; mv ~/boot.new ~/boot; kill -9 "$(cat ~/agent.pid)"',
};

export async function startLabBoard() {
  const home = scratch({ boot: 'first', 'kernel.cjs': OWN_KERNEL });
  const bin = scratch(
    Object.fromEntries(Object.entries(STAND_INS).map(([name, text]) => [name, `#!/bin/sh\n${text}\n`])),
  );
  for (const name of Object.keys(STAND_INS)) chmodSync(join(bin, name), 0o755);
  const PATH = [bin, dirname(process.execPath), '/usr/bin', '/bin'].join(':');
  const board = await startSshd({ home, env: { PATH, NODE_OPTIONS: `--require=${home}/kernel.cjs` } });
  const switched: string[] = [];
  const plug = createServer((socket) =>
    socket.once('data', (word) => {
      switched.push(String(word).trim());
      board.cable.unplug();
      const pidFile = join(home, 'agent.pid');
      const agent = existsSync(pidFile) && Number(readFileSync(pidFile, 'utf8'));
      rmSync(pidFile, { force: true });
      // Before the kill, since whatever that starts belongs to the new boot.
      writeFileSync(join(home, 'boot.new'), randomUUID());
      renameSync(join(home, 'boot.new'), join(home, 'boot'));
      if (agent) kill(agent);
      if (switched.at(-1) !== 'off') board.cable.restore();
      socket.end();
    }),
  );
  const port = await listen(plug.unref());
  const command = (word) => `exec 3<>/dev/tcp/127.0.0.1/${port}; echo ${word} >&3; cat <&3`;
  return {
    ...board,
    bin,
    switched,
    power: { on: command('on'), off: command('off'), cycle: command('cycle') },
    bootId: () => readFileSync(join(home, 'boot'), 'utf8').trim(),
  };
}
