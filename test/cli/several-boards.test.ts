import { expect } from 'chai';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { newUser } from '../support/moss.ts';
import { needs } from '../support/programs.ts';
import { writeFiles } from '../support/scratch.ts';
import { closedPort, startSshd } from '../support/sshd.ts';

describe('device exec, deploy and rollback on several boards', () => {
  const user = newUser({ 'app/version': '1' });
  const device = (...args) => user.moss(['device', ...args]);
  let board;

  before(async function () {
    needs(this, 'sshd');
    board = await startSshd();
    board.addTo(user, 'b', { labels: { site: 'lab' } });
    board.addTo(user, 'gone', { port: await closedPort() });
  });
  after(() => board?.stop());

  it('give every board the input, name the board on each line, and go on past one that is out of reach', async () => {
    const args = [
      'device',
      'exec',
      '--devices',
      'local,gone,b',
      '--concurrency',
      '1',
      '--',
      'cat; printf end',
    ];
    const { code, stdout, stderr } = await user.moss(args, { input: '你好\n' });
    expect(stdout).to.equal('local | 你好\nlocal | end\nb     | 你好\nb     | end\n');
    expect(code).to.equal(10);
    expect(stderr).to.include('2 of 3 boards succeeded. Failed: gone.');
  });

  it('leave the others alone after a bad canary, and when a flag may be meant for the command', async () => {
    const [canary, slip] = await Promise.all([
      device('exec', 'local,b', '--canary', '1', '--', 'touch ran; exit 3'),
      device('exec', 'touch', 'ran', '--label', 'site=lab'),
    ]);
    expect({ canary: canary.code, slip: slip.code }).to.deep.equal({ canary: 1, slip: 2 });
    expect(canary.stderr).to.include('status 3').and.include('because the canary failed: b.');
    expect(existsSync(join(board.home, 'ran'))).to.equal(false);
  });

  it('deploy one build to all, and roll each back', async () => {
    const both = (...args) => user.json(['device', ...args, '--devices', 'local,b']);
    const first = (await both('deploy', 'app', '--name', 'cam')).value;
    writeFiles(user.workspace, { 'app/version': '2' });
    await both('deploy', 'app', '--name', 'cam');
    const { code, value } = await both('rollback', 'cam');
    expect(code).to.equal(0);
    const { digest } = first.devices[0];
    expect(value.devices.map((one) => ({ device: one.device, digest: one.current.digest }))).to.deep.equal([
      { device: 'local', digest },
      { device: 'b', digest },
    ]);
  });
});
