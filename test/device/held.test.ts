import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  statSync,
} from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect } from 'chai';
import fc from 'fast-check';
import { Frames } from '../../host/device/link/held/frames.ts';
import { shortHash } from '../../shared/agent-folder.ts';
import { loadedBy } from '../support/loading.ts';
import { MOSS, newUser } from '../support/moss.ts';
import { isAlive, kill, processesWithHomeIn } from '../support/processes.ts';
import { needs } from '../support/programs.ts';
import { scratch, writeFiles } from '../support/scratch.ts';
import { startPasswordBoard } from '../support/ssh-servers.ts';
import { newKey, startSshd } from '../support/sshd.ts';
import { atTerminal } from '../support/terminal.ts';
import { waitFor } from '../support/wait.ts';

const ECHO = ['device', 'exec', 'board', '--', 'echo', 'hello'];

/** For tests that count logins: a link that does not answer within a tenth of this is dialled again. */
const PATIENT = { MOSS_SSH_TIMEOUT: '5m' };

async function echo(user, env = {}) {
  const { code, stdout, all } = await user.moss(ECHO, { env });
  expect({ code, stdout }, all).to.eql({ code: 0, stdout: 'hello\n' });
}

/** A running command has that home too. */
const holdersOf = (user) =>
  processesWithHomeIn(user.home).filter((pid) => commandLineOf(pid).includes('--serve'));
const linksOf = async (user) => (await user.json(['device', 'links'])).value.links;

function commandLineOf(pid) {
  try {
    return readFileSync(`/proc/${pid}/cmdline`, 'utf8');
  } catch {
    return '';
  }
}

function editEntry(user, fields) {
  const folder = user.env.MOSS_CONFIG_DIR;
  const { devices } = JSON.parse(readFileSync(join(folder, 'devices.json'), 'utf8'));
  writeFiles(folder, {
    'devices.json': JSON.stringify({ version: 1, devices: [{ ...devices[0], ...fields }] }),
  });
}

describe('a held link', () => {
  let board;
  const users: any[] = [];

  function visitor(variables = {}) {
    const user = newUser({}, variables);
    board.addTo(user, 'board', { hostKey: { type: 'ssh-ed25519', fingerprint: board.hostKey.fingerprint } });
    users.push(user);
    return user;
  }

  async function loginsDuring(work) {
    const before = board.cable.connections;
    await work();
    return board.cable.connections - before;
  }

  before(async function () {
    needs(this, 'sshd');
    if (process.platform !== 'linux') this.skip();
    board = await startSshd();
  });
  afterEach(() => {
    board.cable.restore();
    for (const pid of users.splice(0).flatMap(({ home }) => processesWithHomeIn(home))) kill(pid);
  });
  after(() => board?.stop());

  it('serves commands that race to start it and later ones, which load neither SSH nor gRPC, until it is closed', async () => {
    const user = visitor(PATIENT);
    await Promise.all([echo(user), echo(user), echo(user)]);
    await waitFor('the holders that lost to end', () => holdersOf(user).length === 1);
    const heavy = ['node_modules/ssh2/', 'node_modules/@grpc/grpc-js/', 'node_modules/zod/'];
    expect(await loginsDuring(async () => expect(await loadedBy(user, ECHO, heavy)).to.eql([]))).to.equal(0);
    const link = await waitFor('the link to be idle', async () =>
      (await linksOf(user)).find(({ state }) => state === 'idle'),
    );
    expect(link).to.include({
      device: 'board',
      address: board.address,
      pid: holdersOf(user)[0],
    });
    expect(link.endsInMs).to.be.within(500_000, 600_000);
    const folder = join(user.env.MOSS_CONFIG_DIR, 'links');
    expect(statSync(folder).mode & 0o777).to.equal(0o700);
    expect((await user.moss(['device', 'links', '--close'])).stdout).to.equal('Closed the link to board.\n');
    await waitFor('the holder to end', () => !isAlive(link.pid) && !board.cable.isInUse());
    expect(readdirSync(folder)).to.eql([]);
  });

  it("keeps none of a job's pipes, locks, folder or variables, and serves every board", async () => {
    const user = visitor({ OPENAI_API_KEY: 'sk-of-the-job', CI_JOB_TOKEN: 'token-of-the-job' });
    board.addTo(user, 'second');
    const script = '"$@" 200>&1 3>&1';
    const args = ['-c', script, '-', process.execPath, MOSS, 'device', 'exec', '--all', '--', 'true'];
    const job = spawn('bash', args, {
      cwd: user.workspace,
      env: user.env,
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    await Promise.all([text(job.stdout), text(job.stderr), once(job, 'close')]);
    expect(job.exitCode).to.equal(0);
    const [pid, ...others] = holdersOf(user);
    expect(others).to.eql([]);
    expect(readlinkSync(`/proc/${pid}/cwd`)).to.equal('/');
    expect(readFileSync(`/proc/${pid}/environ`, 'utf8')).not.to.include('of-the-job');
    expect((await user.moss(['device', 'remove', 'second'])).code).to.equal(0);
    expect((await linksOf(user)).map(({ device }) => device)).to.eql(['board']);
    rmSync(user.env.MOSS_CONFIG_DIR, { recursive: true });
    await waitFor('the holder to end with its folder', () => !isAlive(pid!));
  });

  it("leaves none of a job's pipes or locks with the agent of this machine either", async () => {
    const user = visitor();
    const args = [
      '-c',
      '"$@" 200>&1',
      '-',
      process.execPath,
      MOSS,
      'device',
      'exec',
      'local',
      '--',
      'echo up',
    ];
    const job = spawn('bash', args, { env: user.env, stdio: ['ignore', 'pipe', 'ignore'] });
    expect(await text(job.stdout)).to.equal('up\n');
    expect((await user.moss(['device', 'stop', 'local'])).stdout).to.include('Stopped the agent');
  });

  it('follows the entry, ~/.ssh/config and the host keys as they are now', async () => {
    const user = visitor(PATIENT);
    await echo(user);
    editEntry(user, { labels: { site: 'lab' } });
    expect(await loginsDuring(() => echo(user))).to.equal(0);
    writeFiles(user.home, { '.ssh/config': 'Host 127.0.0.1\n  HostKeyAlias renamed\n' });
    expect(await loginsDuring(() => echo(user))).to.equal(1);
    writeFiles(user.home, { '.ssh/known_hosts': `@revoked renamed ${board.hostKey.public}\n` });
    expect((await user.moss(ECHO)).stderr).to.include('is revoked');
    writeFiles(user.home, { '.ssh/known_hosts': '' });
    await echo(user);
    editEntry(user, { hostKey: { type: 'ssh-ed25519', fingerprint: newKey().fingerprint } });
    const refused = await user.moss(ECHO);
    expect(refused).to.include({ code: 10, stdout: '' });
    expect(refused.stderr).to.include('has changed');
  });

  it('is dialled again after it has gone silent, and a running job outlives a killed holder', async () => {
    const user = visitor();
    await echo(user);
    board.cable.stall();
    const dialled = board.cable.connections;
    const gate = join(scratch(), 'gate');
    const job = `echo one; until [ -e ${gate} ]; do sleep 0.05; done; echo two`;
    const { output, done } = user.start(['device', 'exec', 'board', '--', job]);
    await waitFor('a new connection', () => board.cable.connections > dialled);
    board.cable.restore();
    await waitFor('the job to start', () => output.stdout === 'one\n');
    expect(output.stderr).to.equal('');
    kill(holdersOf(user)[0]!);
    await waitFor('the link to be back', () => output.stderr.includes('is back'));
    writeFiles('/', { [gate]: '' });
    expect(await done).to.include({ code: 0, stdout: 'one\ntwo\n' });
  });

  it("gives a ProxyCommand no password, under any name, also where a command's holder was replaced", async () => {
    const user = visitor({ ...PATIENT, BOARD_LOGIN: 'sunset-42', SSHPASS: 'sunset-42' });
    const [seen, gate] = [join(scratch(), 'seen'), join(scratch(), 'gate')];
    const pipe = `const s = net.connect(%p, '%h'); process.stdin.pipe(s).pipe(process.stdout)`;
    writeFiles(user.home, {
      '.ssh/config': `ProxyCommand sh -c 'env >> ${seen}; exec "$@"' - ${process.execPath} -e "${pipe}"\n`,
    });
    editEntry(user, { passwordEnv: 'BOARD_LOGIN' });
    const job = `echo one; until [ -e ${gate} ]; do sleep 0.05; done`;
    const { output, done } = user.start(['device', 'exec', 'board', '--', job]);
    await waitFor('the job to start', () => output.stdout === 'one\n');
    kill(holdersOf(user)[0]!);
    await waitFor('the link to be back', () => output.stderr.includes('is back'));
    writeFiles('/', { [gate]: '' });
    expect((await done).code).to.equal(0);
    expect(readFileSync(seen, 'utf8').match(/^HOME=|.*sunset.*/gm)).to.eql(['HOME=', 'HOME=']);
  });

  it('ends after the time that is set, and is not held when switched off', async () => {
    const user = visitor();
    expect((await user.moss(['config', 'set', 'holdLink', 'off'])).code).to.equal(0);
    await echo(user);
    expect(holdersOf(user)).to.eql([]);
    await echo(user, { MOSS_HOLD_LINK: '100ms' });
    expect(holdersOf(user)).to.have.length(1);
    await waitFor('the link to end', () => !board.cable.isInUse());
    const wrong = await user.moss(ECHO, { env: { MOSS_HOLD_LINK: '10' } });
    expect(wrong.code).to.equal(3);
    expect(wrong.stderr).to.include('MOSS_HOLD_LINK must be "off", or a duration');
  });

  it('moves to /tmp from a long path, and uses no folder that others can enter', async () => {
    const settings = join(scratch(), '设置'.repeat(20));
    const user = visitor({ MOSS_CONFIG_DIR: settings });
    const folder = `/tmp/moss-${process.getuid!()}-links-${shortHash(settings)}`;
    try {
      mkdirSync(folder);
      chmodSync(folder, 0o777);
      await echo(user);
      expect([...holdersOf(user), ...readdirSync(folder)]).to.eql([]);
      rmSync(folder, { recursive: true });
      await echo(user);
      expect(readdirSync(folder)).to.have.length(1);
      kill(holdersOf(user)[0]!, 'SIGTERM');
      await waitFor('the folder to be removed', () => !existsSync(folder));
    } finally {
      rmSync(folder, { recursive: true, force: true });
    }
  });

  it('gives a terminal a login of its own where the server allows no more sessions', async function () {
    needs(this, 'script');
    const narrow = await startSshd({ config: ['MaxSessions 1'] });
    const user = newUser({}, PATIENT);
    users.push(user);
    const shell = (command) => atTerminal(user, ['device', 'shell', 'board', '--', command], []);
    try {
      narrow.addTo(user, 'board');
      const first = shell('touch ~/first; until [ -e ~/second ]; do sleep 0.05; done; exit 5');
      await waitFor('the first shell', () => existsSync(join(narrow.home, 'first')));
      const second = await shell('touch ~/second; exit 6');
      expect(second.code, second.screen).to.equal(6);
      expect((await first).code).to.equal(5);
      expect(narrow.cable.connections).to.equal(2);
    } finally {
      await narrow.stop();
    }
  });

  it('asks for a password once, through a reboot and a stop, and stores it nowhere', async function () {
    needs(this, 'script');
    const password = 'sunset 密码 42';
    const guarded = await startPasswordBoard({ password });
    const user = newUser({}, PATIENT);
    users.push(user);
    try {
      guarded.addTo(user, 'board');
      const first = await atTerminal(user, ECHO, [['Password for', `${password}\r`]]);
      expect(first.code, first.screen).to.equal(0);
      guarded.cable.cut();
      await echo(user);
      expect((await user.moss(['device', 'stop', 'board'])).code).to.equal(0);
      expect(guarded.offered).to.eql([password, password]);
      const files = readdirSync(user.home, { recursive: true, encoding: 'utf8' })
        .map((name) => join(user.home, name))
        .filter((path) => statSync(path).isFile());
      for (const path of [
        ...files,
        ...['environ', 'cmdline'].map((name) => `/proc/${holdersOf(user)[0]}/${name}`),
      ])
        expect(readFileSync(path, 'utf8'), path).not.to.include(password);
      // A test is of the login too, so it takes nothing from the held one.
      expect((await user.moss(['device', 'test', 'board'])).all).to.include('refused the login');
      expect(await linksOf(user)).to.eql([]);
    } finally {
      await guarded.stop();
    }
  });

  it('is not needed for a command that logs in twice to ask only once', async function () {
    needs(this, 'script');
    const guarded = await startPasswordBoard({ password: 'sunset' });
    const user = newUser({}, { MOSS_HOLD_LINK: 'off' });
    try {
      guarded.addTo(user, 'board');
      const { code, screen } = await atTerminal(
        user,
        ['device', 'reserve', 'board'],
        [['Password for', 'sunset\r']],
      );
      expect(code, screen).to.equal(0);
      expect(guarded.offered).to.eql(['sunset', 'sunset']);
    } finally {
      await guarded.stop();
    }
  });
});

describe('frames between a command and the holder', () => {
  it('arrive whole and in order, and a cut never gives half of one', async () => {
    const path = join(scratch(), 'socket');
    const server = createServer().listen(path);
    const frame = fc.oneof(
      fc.record({ text: fc.string({ unit: 'binary' }) }),
      fc.tuple(fc.nat(200_000), fc.nat(255)).map(([size, byte]) => Buffer.alloc(size, byte)),
    );
    const property = fc.asyncProperty(fc.array(frame, { maxLength: 8 }), fc.nat(6), async (sent, cutAt) => {
      const near = new Frames<any, any>(connect(path));
      const far = new Frames<any, any>((await once(server, 'connection'))[0]);
      for (const each of sent) near.send(each);
      near.socket.end(Buffer.from([2, 0, 0, 0, 2, 7, 7]).subarray(0, cutAt));
      const received: any[] = [];
      for (let each; (each = await far.next()) !== undefined;) received.push(each);
      expect(received).to.have.length(sent.length);
      for (const [index, each] of sent.entries()) {
        if (Buffer.isBuffer(each)) expect(each.equals(received[index])).to.equal(true);
        else expect(received[index].text).to.equal(each.text);
      }
    });
    await fc.assert(property, { numRuns: 40 }).finally(() => server.close());
  });
});
