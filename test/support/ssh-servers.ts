// Boards other than a plain OpenSSH. None touches an account or a setting of this machine.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { userInfo } from 'node:os';
import { dirname, join } from 'node:path';
import ssh2 from 'ssh2';
import { fingerprintOf } from '../../host/device/ssh/known-hosts.ts';
import { findProgram, needs, skipBecause } from './programs.ts';
import { scratch, writeFiles } from './scratch.ts';
import { asBoard, listen, newKey, startServer, USER } from './sshd.ts';

export function needsMountNamespace(context) {
  needs(context, 'bwrap', 'unshare');
  if (spawnSync('unshare', ['-Urm', 'true']).status !== 0) skipBecause(context, 'user namespaces are off');
}

/** A line of sshd_config: each session runs `before`, as a profile would, and then its command under `wrap`. */
export function loginScript(before, wrap = '') {
  const folder = scratch({
    login: `#!/bin/sh\n${before}\nexec ${wrap} /bin/sh -c "$SSH_ORIGINAL_COMMAND"\n`,
  });
  return `ForceCommand exec ${folder}/login`;
}

/** A folder to be a board's whole PATH: BusyBox, less the applets left out, and these stand-ins. It has no Node. */
export function busyboxPath(standIns = {}, without: string[] = []) {
  const folder = scratch(standIns);
  const busybox = findProgram('busybox')!;
  for (const name of execFileSync(busybox, ['--list'], { encoding: 'utf8' }).trim().split('\n')) {
    if (!(name in standIns) && !without.includes(name)) symlinkSync(busybox, join(folder, name));
  }
  return folder;
}

/** A small file that acts as a Node, so that a test need not send a hundred megabytes. */
export function nodeWrapper(padding = 0) {
  return `#!/bin/sh\nexec ${process.execPath} "$@"\n${'#'.repeat(padding)}`;
}

/** Dropbear takes the home and the shell from /etc/passwd, so it gets its own in a private mount namespace. */
export async function startDropbear(path) {
  const [home, key] = [scratch(), newKey()];
  const { uid, gid } = userInfo();
  const files = scratch({ login: `#!/bin/sh\nexport PATH=${path} MOSS_LOCK_DIR=$HOME\nexec sh "$@"\n` });
  writeFiles(files, {
    passwd: `${USER}:x:${uid}:${gid}::${home}:${files}/login\n`,
    shells: `${files}/login\n`,
  });
  writeFiles(home, { '.ssh/authorized_keys': `${key.public}\n` });
  const made = execFileSync(findProgram('dropbearkey')!, ['-t', 'ecdsa', '-f', `${files}/key`], {
    encoding: 'utf8',
    stdio: 'pipe',
  });
  const hostKey = { fingerprint: fingerprintOf(Buffer.from(/^ecdsa\S+ (\S+)/m.exec(made)![1], 'base64')) };
  const binds = ['passwd', 'shells'].flatMap((name) => ['--ro-bind', join(files, name), `/etc/${name}`]);
  const dropbear = [findProgram('dropbear'), '-FEs', '-r', `${files}/key`, '-P', `${files}/pid`];
  const command = (port) => [
    findProgram('bwrap'),
    '--dev-bind',
    '/',
    '/',
    ...binds,
    ...dropbear,
    '-p',
    `127.0.0.1:${port}`,
  ];
  return asBoard(await startServer(command, { HOME: home }, /Not backgrounding/), { home, key, hostKey });
}

function runSession(session, env) {
  session.on('exec', (accept, _reject, { command }) => {
    const channel = accept();
    const child = spawn('/bin/sh', ['-c', command], { env, cwd: env.HOME });
    channel.pipe(child.stdin.on('error', () => {}));
    child.stdout.pipe(channel, { end: false });
    child.stderr.pipe(channel.stderr, { end: false });
    channel.on('error', () => {}).on('close', () => child.stdin.end());
    child.on('close', (status) => {
      channel.exit(status ?? 1);
      channel.end();
    });
  });
}

/**
 * A board with a password, served by ssh2. `offered` lists every credential that reached it. `questions` turns
 * the password method into keyboard-interactive, as `{question: answer}`.
 */
export async function startPasswordBoard({
  password,
  questions,
  hostKey = newKey(),
  host,
  ident,
  onClient,
  beforeVerdict = async () => {},
}: any) {
  const home = scratch();
  const env = { HOME: home, MOSS_LOCK_DIR: home, PATH: `${dirname(process.execPath)}:${process.env.PATH}` };
  const methods: any = ['publickey', questions ? 'keyboard-interactive' : 'password'];
  const offered: string[] = [];
  const keysFile = join(home, '.ssh/authorized_keys');
  function authenticate(context) {
    const decide = (isRight) => (isRight ? context.accept() : context.reject(methods));
    if (!methods.includes(context.method)) return decide(false);
    offered.push(context.password ?? context.method);
    if (context.method === 'password')
      return void beforeVerdict().then(() => decide(context.password === password));
    if (context.method === 'publickey') {
      const listed = ` ${context.key.data.toString('base64')}`;
      const key: any = ssh2.utils.parseKey(context.key.data);
      const isSigned =
        !context.signature || key.verify(context.blob, context.signature, context.hashAlgo) === true;
      return decide(isSigned && existsSync(keysFile) && readFileSync(keysFile, 'utf8').includes(listed));
    }
    const prompts = Object.keys(questions).map((prompt) => ({ prompt, echo: false }));
    context.prompt(prompts, (answers) => decide(String(answers) === String(Object.values(questions))));
  }
  const server = new ssh2.Server({ hostKeys: [hostKey.private], ident }, (client) => {
    client.setNoDelay(true);
    client.on('error', () => {}).on('authentication', authenticate);
    client.on('session', (accept) => runSession(accept(), env));
    onClient?.(client);
  });
  const running = { port: await listen(server, host), child: { kill: () => server.close() } };
  return { ...(await asBoard(running, { home, key: {}, hostKey })), offered };
}
