// Real SSH servers on loopback, each a board with a home of its own. They log in the user who runs the tests
// with a key made here, and read none of this machine's SSH configuration.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { userInfo } from 'node:os';
import { dirname, join } from 'node:path';
import ssh2 from 'ssh2';
import { fingerprintOf } from '../../host/device/ssh/known-hosts.ts';
import { kill, processesWithHomeIn } from './processes.ts';
import { findProgram } from './programs.ts';
import { scratch } from './scratch.ts';
import { waitFor } from './wait.ts';

type Key = ReturnType<typeof newKey>;
type User = { env: NodeJS.ProcessEnv };

export const USER = userInfo().username;

export function newKey(type: any = 'ed25519', options: any = {}) {
  for (;;) {
    const pair = ssh2.utils.generateKeyPairSync(type, options);
    const parsed: any = ssh2.utils.parseKey(pair.private, options.passphrase);
    // ssh2 now and then writes an Ed25519 key that nothing can read.
    if (parsed instanceof Error) continue;
    const path = join(scratch(), 'key');
    writeFileSync(path, pair.private, { mode: 0o600 });
    return { ...pair, path, fingerprint: fingerprintOf(parsed.getPublicSSH()) };
  }
}

export async function listen(server: any, host = '127.0.0.1'): Promise<number> {
  await once(server.listen(0, host), 'listening');
  return server.address().port;
}

/** A loopback port on which nothing listens. One end of an idle connection holds it, so no other test is given it. */
export async function closedPort() {
  const server = createServer((far) => far.on('error', () => {}).unref());
  const near = connect({ host: '127.0.0.1', port: await listen(server), localAddress: '127.0.0.1' });
  await Promise.all([once(near, 'connect'), once(server, 'connection')]);
  server.close();
  return near.on('error', () => {}).unref().localPort!;
}

/** Another process may take it at any moment. */
async function freePort() {
  const server = createServer();
  const port = await listen(server);
  await once(server.close(), 'close');
  return port;
}

/** Writes a device into the list of a `newUser()`, or of this process, without contacting it. */
export function register(user: User | undefined, device: { id: string }) {
  const path = join((user?.env ?? process.env).MOSS_CONFIG_DIR!, 'devices.json');
  const devices = existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')).devices : [];
  mkdirSync(dirname(path), { recursive: true });
  const others = devices.filter(({ id }: typeof device) => id !== device.id);
  writeFileSync(path, JSON.stringify({ version: 1, devices: [...others, device] }));
}

/** The cable to a port: `cut` drops what is open, `stall` goes silent, `unplug` does both until `restore`. */
export async function startCable(targetPort: number) {
  const sockets = new Set<any>();
  let state = 'up';
  let onTraffic = () => {};
  const server = createServer({ noDelay: true }, (near) => {
    if (state === 'unplugged') return void near.destroy();
    const far = connect({ host: '127.0.0.1', port: targetPort, noDelay: true });
    cable.connections++;
    for (const [from, to] of [
      [near, far],
      [far, near],
    ] as const) {
      sockets.add(from);
      from.on('data', (chunk) => {
        if (from === near) cable.sentBytes += chunk.length;
        else cable.receivedBytes += chunk.length;
        if (!to.write(chunk)) from.pause();
        onTraffic();
      });
      to.on('drain', () => state === 'stalled' || from.resume());
      from.on('error', () => {}).on('close', () => sockets.delete(from) && to.destroy());
      if (state === 'stalled') from.pause();
    }
  });
  const cable = {
    port: await listen(server.unref()),
    connections: 0,
    /** Towards the board. */
    sentBytes: 0,
    receivedBytes: 0,
    isInUse: () => sockets.size > 0,
    /** Stalls once so many more bytes have gone that way, which holds a transfer at a known point. */
    stallAfter(way: 'sentBytes' | 'receivedBytes', bytes: number) {
      const limit = cable[way] + bytes;
      return new Promise<void>((resolve) => {
        onTraffic = () => {
          if (cable[way] < limit) return;
          onTraffic = () => {};
          cable.stall();
          resolve();
        };
      });
    },
    cut() {
      for (const socket of sockets) socket.destroy();
    },
    stall() {
      state = 'stalled';
      for (const socket of sockets) socket.pause();
    },
    unplug() {
      state = 'unplugged';
      cable.cut();
    },
    restore() {
      state = 'up';
      for (const socket of sockets) socket.resume();
    },
    close() {
      cable.cut();
      server.close();
    },
  };
  return cable;
}

/** Starts a server on a free port, again if another process takes the port first. */
export async function startServer(
  commandFor: (port: number) => string[],
  env: NodeJS.ProcessEnv,
  isListening: RegExp,
) {
  for (;;) {
    const port = await freePort();
    const [program, ...args] = commandFor(port);
    const child = spawn(program!, args, { env, stdio: ['ignore', 'ignore', 'pipe'] });
    let log = '';
    let hasEnded = false;
    child.stderr.on('data', (chunk) => (log += chunk));
    child.on('close', () => (hasEnded = true));
    await waitFor(`${program} to listen`, () => hasEnded || isListening.test(log));
    if (!hasEnded) return { port, child, log: () => log };
    if (!/in use/i.test(log)) throw new Error(`${program} did not start:\n${log}`);
  }
}

/** What every kind of test board offers, given its running server. */
export async function asBoard(
  server: Awaited<ReturnType<typeof startServer>>,
  { home, key, hostKey }: { home: string; key: Key; hostKey: Key },
) {
  const cable = await startCable(server.port);
  const device = (id: string, fields = {}) => ({
    id,
    host: '127.0.0.1',
    port: cable.port,
    user: USER,
    key: key.path,
    ...fields,
  });
  return {
    home,
    key,
    hostKey,
    cable,
    /** Through the cable. `directPort` is the server's own. */
    port: cable.port,
    directPort: server.port,
    address: `${USER}@127.0.0.1:${cable.port}`,
    folder: join(home, '.moss-agent'),
    log: server.log,
    /** Registers the board for a `newUser()`, or with `undefined` for this process. The first use installs the agent. */
    addTo: (user: User | undefined, id = 'board', fields = {}) => register(user, device(id, fields)),
    async stop() {
      cable.close();
      server.child.kill();
      await waitFor('the board to halt', () => {
        const left = processesWithHomeIn(home);
        for (const pid of left) kill(pid);
        return left.length === 0;
      });
    },
  };
}

/**
 * OpenSSH as a board; call `needs(this, 'sshd')` first, and `stop()` in an `after`. `config` is lines of
 * sshd_config, `env` is added to every session, and `wrap` is a command that the server runs under.
 */
export async function startSshd(options: any = {}) {
  const { home = scratch(), key = newKey(), hostKey = newKey(), config = [], wrap = [] } = options;
  const path = `${dirname(process.execPath)}:${process.env.PATH}`;
  const env = { HOME: home, MOSS_LOCK_DIR: home, PATH: path, ...options.env };
  const files = scratch({ authorized_keys: key.public });
  const lines = [
    ...config,
    `HostKey ${hostKey.path}`,
    `AuthorizedKeysFile ${files}/authorized_keys ${home}/.ssh/authorized_keys`,
    `SetEnv ${Object.entries<string>(env)
      .map(([name, value]) => `"${name}=${value}"`)
      .join(' ')}`,
    'ListenAddress 127.0.0.1',
    'PidFile none',
    'UsePAM no',
    'StrictModes no',
    'PasswordAuthentication no',
    'KbdInteractiveAuthentication no',
    'PermitUserRC no',
    'MaxStartups 200',
  ];
  // Since 9.8 sshd shuns an address after a few failed logins, and every test has the same one.
  if (spawnSync(findProgram('sshd')!, ['-G', '-f', '/dev/null']).stdout.includes('persourcepenalties')) {
    lines.push('PerSourcePenalties no');
  }
  writeFileSync(join(files, 'config'), lines.join('\n'));
  // Run by root, sshd wants this empty folder, which its service would have made.
  if (process.getuid?.() === 0) mkdirSync('/run/sshd', { recursive: true });
  const command = (port: number) => [
    ...wrap,
    findProgram('sshd'),
    '-De',
    '-f',
    join(files, 'config'),
    '-p',
    String(port),
  ];
  const server = await startServer(command, { HOME: home, PATH: path }, /Server listening on 127/);
  return asBoard(server, { home, key, hostKey });
}
