import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'chai';
import { scanBuild } from '../../../host/device/deploy/build.ts';
import { syncFolder } from '../../../host/device/deploy/folder.ts';
import { deployRelease } from '../../../host/device/deploy/release.ts';
import { openDevice } from '../../../host/device/link/open.ts';
import { listDevices } from '../../../host/device/registry/registry.ts';
import { removeDevice } from '../../../host/app/device/remove.ts';
import { LinkError } from '../../../host/device/link/transport.ts';
import { run } from '../../support/board.ts';
import { newUser } from '../../support/moss.ts';
import { isAlive } from '../../support/processes.ts';
import { scratch, writeFiles } from '../../support/scratch.ts';
import { busyboxPath, loginScript, needsMountNamespace, nodeWrapper } from '../../support/ssh-servers.ts';
import { closedPort, listen, startSshd } from '../../support/sshd.ts';
import { waitFor } from '../../support/wait.ts';
import { failureOf, useBoards, visit } from './boards.ts';

const script = (body) => `#!/bin/sh\n${body}\n`;
const fileWith = (content) => join(scratch({ file: content }), 'file');
/** The first 20 bytes of a program for 32-bit Arm. */
const ARM_HEADER = Buffer.from('7f454c4601010100000000000000000003002800', 'hex');

function archive(name, node, extension = 'gz') {
  const folder = scratch({ [`${name}/bin/node`]: node, [`${name}/lib/node_modules/x/bin/node`]: 'no' });
  execFileSync('tar', ['-caf', `${name}.tar.${extension}`, name], { cwd: folder });
  return join(folder, `${name}.tar.${extension}`);
}

describe('putting the agent on a board', () => {
  const { keep, setVariable } = useBoards('busybox', 'tar');
  beforeEach(async () => setVariable('MOSS_NODE_MIRROR', `http://127.0.0.1:${await closedPort()}`));

  /** It has no Node. The stand-ins come before BusyBox's applets, which its own shell would prefer. */
  async function bareBoard(fields = {}, standIns = {}, without: string[] = []) {
    const PATH = busyboxPath({ sh: script('exec /bin/sh "$@"'), ...standIns }, without);
    const sshd = await keep(startSshd({ config: [loginScript(`PATH=${PATH}; echo no locale >&2`)] }));
    sshd.addTo(undefined, 'board', fields);
    return sshd;
  }

  const arm32 = { dd: script(`cat ${fileWith(ARM_HEADER)}`), uname: script('echo aarch64') };
  const stored = (sshd) => ['runtimes', 'uploads'].flatMap((name) => readdirSync(join(sshd.folder, name)));

  async function startMirror(tamper = (bytes) => bytes) {
    const bytes = readFileSync(archive('node-v22.1.0-linux-armv7l', nodeWrapper()));
    const sum = createHash('sha256').update(bytes).digest('hex');
    const files = {
      '/latest-v22.x/SHASUMS256.txt': `${'0'.repeat(64)}  node-v22.1.0-linux-arm64.tar.gz\n${sum}  node-v22.1.0-linux-armv7l.tar.gz\n`,
      '/latest-v22.x/node-v22.1.0-linux-armv7l.tar.gz': tamper(bytes),
    };
    const requests: string[] = [];
    const server = createServer((request, response) => {
      requests.push(request.url!);
      response.writeHead(request.url! in files ? 200 : 404).end(files[request.url!]);
    });
    setVariable('MOSS_NODE_MIRROR', `http://127.0.0.1:${await listen(await keep(server))}/`);
    return requests;
  }

  describe('that has no usable Node', () => {
    it("sends this machine's own where it fits, with progress, and only once", async () => {
      await bareBoard({}, { node: script('echo v12.22.9') });
      const isSelfContained = !Object.entries(process.config.variables).some(
        ([name, value]) => name.startsWith('node_shared') && value === true,
      );
      if (!isSelfContained)
        return void expect((await failureOf(visit())).message).to.contain('Cannot download');
      const { stages, transfers } = await visit();
      expect(stages.runtime).to.equal(`Node ${process.version}, sent from this machine's Node`);
      expect(transfers.filter(({ what }) => what.includes('Node')).length).to.be.above(10);
      expect((await visit('board', { isThorough: true })).transfers).to.deep.equal([]);
    });

    it('takes it from an archive, and needs no sha256sum there', async () => {
      const runtime = archive('node-v22.1.0-linux-x64', nodeWrapper());
      await bareBoard({ runtime }, {}, ['sha256sum']);
      expect((await visit()).stages.runtime).to.contain(`sent from ${runtime}`);
    });

    it('downloads the build for the userland, not for the kernel, once for all boards', async () => {
      const requests = await startMirror();
      const user = newUser({}, { MOSS_NODE_MIRROR: process.env.MOSS_NODE_MIRROR });
      for (const id of ['one', 'two']) {
        (await bareBoard({}, arm32)).addTo(user, id);
        expect((await user.moss(['device', 'test', id])).all).to.contain('sent from the official build');
      }
      expect(requests).to.deep.equal([
        '/latest-v22.x/SHASUMS256.txt',
        '/latest-v22.x/node-v22.1.0-linux-armv7l.tar.gz',
      ]);
    });

    it('keeps no download that lacks its published hash', async () => {
      await startMirror((bytes) => Buffer.concat([bytes, Buffer.from([0])]));
      const sshd = await bareBoard({}, arm32);
      expect((await failureOf(visit())).message).to.contain('does not have its published SHA-256');
      expect([...stored(sshd), ...readdirSync(join(homedir(), '.cache/moss/runtimes'))]).to.deep.equal([]);
    });

    it('names the way round a mirror that cannot be reached', async () => {
      await bareBoard({}, arm32);
      expect((await failureOf(visit())).next)
        .to.contain('MOSS_NODE_MIRROR')
        .and.contain('--runtime');
    });

    it('says that its glibc is too old before anything is sent', async () => {
      const sshd = await bareBoard({}, { getconf: script('echo glibc 2.9'), node: script('echo v10.19.0') });
      const { message } = await failureOf(visit());
      expect(message)
        .to.contain('with glibc 2.9')
        .and.contain('is v10.19.0')
        .and.contain('the official build needs glibc 2.28');
      expect(sshd.cable.sentBytes).to.be.below(20_000);
    });

    it('refuses a runtime for another processor unsent, and keeps none that does not run', async () => {
      const sshd = await bareBoard({ runtime: fileWith(ARM_HEADER) });
      expect((await failureOf(visit())).message).to.contain('is built for arm');
      sshd.addTo(undefined, 'board', {
        runtime: fileWith(script('echo FATAL: kernel too old >&2; exit 127')),
      });
      expect((await failureOf(visit())).message).to.match(
        /failed its trial there: FATAL: kernel too old.*status 127/,
      );
      sshd.addTo(undefined, 'board', { runtime: fileWith(script('echo v20.9.0')) });
      expect((await failureOf(visit())).message).to.contain('It is v20.9.0');
      expect(stored(sshd)).to.deep.equal([]);
    });
  });

  describe('when things go wrong', () => {
    it('lets several do it at once, and they end at one agent', async () => {
      const sshd = await bareBoard({ runtime: fileWith(nodeWrapper(2_000_000)), agentDir: "~/it's 板/a" });
      const visits = await Promise.all([visit(), visit(), visit()]);
      expect(new Set(visits.map(({ agent }) => agent!.pid)).size).to.equal(1);
      expect(visits[0].agent!.folder).to.equal(join(sshd.home, "it's 板/a"));
    });

    it('keeps nothing of an interrupted upload, or of one that a power cut left', async () => {
      const sshd = await bareBoard({ runtime: fileWith(nodeWrapper(12_000_000)) });
      const onProgress = ({ doneBytes }) => doneBytes > 6_000_000 && sshd.cable.cut();
      expect(await failureOf(visit('board', { onProgress }))).to.be.instanceOf(LinkError);
      await waitFor('the partial file to go', () => stored(sshd).length === 0);
      writeFileSync(join(sshd.folder, 'uploads/4194305.part'), 'half');
      await visit();
      expect(stored(sshd)).to.have.length(1);
    });

    it('installs nothing that was cut short by a full disk, or changed on the way', async () => {
      for (const [cat, complaint] of [
        ['ulimit -f 100; trap "" XFSZ; exec /bin/cat', 'could not be written'],
        ['tr a b', 'does not have the hash'],
      ]) {
        const sshd = await bareBoard({}, { node: nodeWrapper(), cat: script(cat) });
        expect((await failureOf(visit())).message)
          .to.contain('"upload" exited early with status 1')
          .and.contain(complaint);
        expect([...stored(sshd), ...readdirSync(join(sshd.folder, 'agents'))]).to.deep.equal([]);
      }
    });

    for (const [option, complaint] of [
      ['noexec', /runs no programs \(noexec\)/],
      ['size=1m', /has \d MB free, and moss needs \d+ MB/],
    ] as const) {
      it(`names --agent-dir when the home is mounted ${option}`, async function () {
        needsMountNamespace(this);
        const mount = `unshare -Urm sh -c 'mount -t tmpfs -o ${option} none "$HOME" && exec "$@"' -`;
        (await keep(startSshd({ config: [loginScript('', mount)] }))).addTo(undefined);
        const { message, next } = await failureOf(visit());
        expect(message).to.match(complaint);
        expect(next).to.contain('--agent-dir');
      });
    }

    it('names the stage, its status and its words when the shell ends early', async () => {
      const config = [loginScript('echo no locale >&2; echo Please log in as ubuntu.; exit 142')];
      (await keep(startSshd({ config }))).addTo(undefined);
      const { message, exitCode } = await failureOf(visit());
      expect(message)
        .to.contain('the stage "survey" exited early with status 142')
        .and.contain('Please log in as ubuntu.');
      expect(exitCode).to.equal(10);
    });

    it('gives up on a stage that hangs', async () => {
      (await keep(startSshd({ config: [loginScript('cat >/dev/null')] }))).addTo(undefined);
      setVariable('MOSS_SSH_TIMEOUT', '400ms');
      // On a busy machine so short a time can also run out earlier, which is a deadline at work too.
      const error = await waitFor('the stage', async () => {
        const failure = await failureOf(visit());
        return !(failure instanceof LinkError) && failure;
      });
      expect(error.message).to.contain('"survey" made no progress for 2.4s');
    });

    it('pays no heed to file dates from 1970 or from the future', async () => {
      const sshd = await bareBoard({}, { node: nodeWrapper(), date: script('exit 1') });
      await visit();
      for (const date of ['@0', '@4000000000']) {
        execFileSync('find', [sshd.folder, '-exec', 'touch', '-d', date, '{}', '+']);
        expect((await visit('board', { isThorough: true })).transfers).to.deep.equal([]);
      }
    });
  });

  describe('and taking it off', () => {
    it("stops its jobs and leaves nothing, and none of the user's files go with it", async () => {
      const sshd = await keep(startSshd());
      writeFiles(sshd.home, { 'data/model.bin': 'mine' });
      sshd.addTo(undefined, 'board', { agentDir: join(sshd.home, 'data') });
      const { agent } = await visit();
      const board = await keep(openDevice('board'));
      const pidFile = join(sshd.home, 'pid');
      const job = run(board, 'echo $$ > ~/pid; exec sleep 600').catch(() => {});
      const pid = await waitFor(
        'the job',
        () => existsSync(pidFile) && Number(readFileSync(pidFile, 'utf8')),
      );
      await board.close();
      await job;
      expect(isAlive(pid)).to.equal(true);
      rmSync(pidFile);
      mkdirSync(join(agent!.folder, 'locked/inner'), { recursive: true });
      execFileSync('chmod', ['-R', 'a-w', join(agent!.folder, 'locked')]);

      await removeDevice('board', { purge: true });
      await waitFor('the job and the agent to end', () => !isAlive(pid) && !isAlive(agent!.pid));
      expect(readdirSync(sshd.home, { recursive: true })).to.have.members(['data', 'data/model.bin']);
      expect(listDevices()).to.deep.equal([]);
    });

    it("takes only moss's files from a folder that was empty, and leaves its mode alone", async () => {
      const sshd = await keep(startSshd());
      const ssd = join(sshd.home, 'ssd');
      mkdirSync(ssd, { mode: 0o755 });
      sshd.addTo(undefined, 'board', { agentDir: 'ssd' });
      await visit();
      writeFiles(ssd, { 'bags/day1.mcap': 'mine' });
      await removeDevice('board', { purge: true });
      expect(readdirSync(ssd, { recursive: true })).to.have.members(['bags', 'bags/day1.mcap']);
      expect(statSync(ssd).mode & 0o777).to.equal(0o755);
    });

    it("keeps the user's files in a folder of moss's, and what an app wrote, also under an older agent", async () => {
      const sshd = await keep(startSshd());
      const ssd = join(sshd.home, 'ssd');
      sshd.addTo(undefined, 'board', { agentDir: 'ssd' });
      const board = await keep(openDevice('board'));
      const build = await scanBuild(scratch({ 'app.py': '' }));
      const { path } = await deployRelease(board, build, { workspace: '/', name: 'cam' });
      await syncFolder(board, 'check', build);
      await run(board, 'true');
      await board.close();
      writeFiles(path, { 'take1.db': 'take' });
      const mine = [
        'bags/day1.mcap',
        'apps/mine/a',
        'uploads/video.mp4',
        'jobs/nightly/a',
        'run/a',
        'checks/a/a',
      ];
      writeFiles(ssd, Object.fromEntries(mine.map((name) => [name, 'mine'])));
      const agent = join(ssd, 'agents', readdirSync(join(ssd, 'agents'))[0]);
      const older = `if (process.argv[2] === 'purge') process.exit(1);\n${readFileSync(agent, 'utf8')}`;
      writeFiles(ssd, { 'agents/0123456789abcdef.cjs': older });
      rmSync(agent);

      const { notes } = await removeDevice('board', { purge: true });
      const names: any[] = readdirSync(ssd, { recursive: true });
      const files = names.filter((name) => !statSync(join(ssd, name)).isDirectory());
      expect(files).to.have.members([...mine, 'kept/cam/1/take1.db']);
      expect(notes.join()).to.include(`${ssd}/kept/cam/1: take1.db`).and.include(`Left in ${ssd}: apps bags`);
    });

    it('keeps the device when the board cannot be reached', async () => {
      (await bareBoard()).cable.unplug();
      expect((await failureOf(removeDevice('board', { purge: true }))).message).to.contain(
        'still registered',
      );
      expect(listDevices()).to.have.length(1);
    });
  });
});
