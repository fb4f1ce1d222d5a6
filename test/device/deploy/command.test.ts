import { randomBytes } from 'node:crypto';
import { readFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { scanBuild } from '../../../host/device/deploy/build.ts';
import { deployRelease } from '../../../host/device/deploy/release.ts';
import { openDevice } from '../../../host/device/link/open.ts';
import { Agent } from '../../../shared/wire.ts';
import { newUser } from '../../support/moss.ts';
import { needs } from '../../support/programs.ts';
import { scratch, writeFiles } from '../../support/scratch.ts';
import { startSshd } from '../../support/sshd.ts';
import { failureOf, treeOf } from '../../support/tree.ts';

describe('device deploy and rollback, over SSH', () => {
  let sshd;
  before(async function () {
    needs(this, 'sshd');
    sshd = await startSshd();
    sshd.addTo(undefined, 'deploy-target');
  });
  after(() => sshd?.stop());

  function userWith(files) {
    const user = newUser(files);
    sshd.addTo(user, 'rdk');
    return user;
  }

  it('deploy, say what stayed home, take a bad release back, and roll back', async () => {
    const user = userWith({ '.gitignore': '*.bin', 'app/a': '1', 'app/.env': 'KEY=1', 'app/model.bin': 'w' });
    const first = await user.json(['device', 'deploy', 'rdk', 'app']);
    const { path } = first.value;
    expect(first.code).to.equal(0);
    expect(first.stderr).to.include('private: .env').and.include('ignore files: model.bin');
    expect(treeOf(path)).to.eql({ a: '644 1' });

    const second = await user.moss(['device', 'deploy', 'rdk', 'app', '--include', 'app/model.bin']);
    expect(second.stdout)
      .to.match(/is at release 2 .*sent 1 file, 1 B/)
      .and.include(path);

    writeFiles(user.workspace, { 'app/a': '3' });
    const bad = await user.moss([
      'device',
      'deploy',
      'rdk',
      'app',
      '--start',
      String.raw`printf '\033[2Jbroken'; false`,
    ]);
    expect(bad.code).to.equal(1);
    expect(bad.stdout).to.include('\n  broken\n').and.include('Rolled back to release 2');
    expect(treeOf(path)).to.eql({ a: '644 1', 'model.bin': '644 w' });

    expect((await user.json(['device', 'rollback', 'rdk', 'app'])).value).to.include({
      ok: true,
      release: 1,
      path,
    });
    expect(treeOf(path)).to.eql({ a: '644 1' });
  });

  it('refuse bad input, and bad flags before they dial', async () => {
    const user = userWith({ 'app/a': '1', 'bare/.env': '' });
    async function refuses(args: string[], message: string) {
      // A link that is held would hide a dial.
      const env = { MOSS_HOLD_LINK: 'off' };
      const { code, stderr } = await user.moss(['device', 'deploy', 'rdk', ...args], { env });
      expect(code, stderr).to.equal(2);
      expect(stderr).to.include(message);
    }
    const dialled = sshd.cable.connections;
    await refuses(['app', '--name', '../up'], 'cannot be the name of an app');
    await refuses(['app', '--health', ' '], 'health command is empty');
    expect(sshd.cable.connections).to.equal(dialled);
    // The login goes on while the files are read.
    await refuses(['nope'], 'nothing to deploy at');
    await refuses(['bare'], 'Everything in it was left out');
  });

  it('leave the old release whole when the cable is cut, and do not send again what arrived', async () => {
    const board = await openDevice('deploy-target');
    try {
      const source = scratch({ version: '1' });
      const deploy = async (onProgress?) =>
        deployRelease(board, await scanBuild(source), { workspace: source, onProgress });
      const { path } = await deploy();
      writeFiles(source, { a: randomBytes(1_000_000), b: randomBytes(30_000_000), version: '2' });
      const error = await failureOf(deploy(({ sentBytes }) => sentBytes > 15_000_000 && sshd.cable.cut()));
      expect(error.exitCode).to.equal(10);
      expect(treeOf(path)).to.eql({ version: '644 1' });
      const { sentBytes, digest } = await deploy();
      // Of the 16 MB that had not been written to the link, and what was under way.
      expect(sentBytes).to.be.within(15_000_000, 29_000_000);
      expect((await scanBuild(path)).digest).to.equal(digest);
    } finally {
      await board.close();
    }
  });

  it('go on by themselves after a cut in mid-upload', async () => {
    const model = randomBytes(12_000_000);
    const user = userWith({ 'app/model.bin': model });
    await user.moss(['device', 'exec', 'rdk', '--', 'true']);
    const stalled = sshd.cable.stallAfter('sentBytes', 3_000_000);
    const deploying = user.json(['device', 'deploy', 'rdk', 'app']);
    await stalled;
    sshd.cable.cut();
    sshd.cable.restore();
    const { code, stderr, value } = await deploying;
    expect(code, stderr).to.equal(0);
    expect(stderr).to.include('redialling');
    expect(readFileSync(join(value.path, 'model.bin')).equals(model)).to.equal(true);
  });

  it('stream a large file in flat memory, with progress', async () => {
    const size = 200_000_000;
    const source = scratch({ 'model.bin': '' });
    truncateSync(join(source, 'model.bin'), size);
    const board = await openDevice('deploy-target');
    try {
      const seen = [];
      let mostHeld = 0;
      const onProgress = ({ sentBytes }) => {
        seen.push(sentBytes);
        mostHeld = Math.max(mostHeld, process.memoryUsage().arrayBuffers);
      };
      const before = process.memoryUsage().arrayBuffers;
      await deployRelease(board, await scanBuild(join(source, 'model.bin')), {
        workspace: source,
        onProgress,
      });
      const { agent } = await board.call(Agent.Identify, {});
      const peakKb = Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${agent.pid}/status`, 'utf8'))[1]);
      expect(peakKb).to.be.below(120_000);
      expect(mostHeld - before).to.be.below(size * 0.75);
      expect(seen).to.have.length.above(100);
      expect(seen.at(-1)).to.equal(size);
    } finally {
      await board.close();
    }
  });
});
