import { execFile } from 'node:child_process';
import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { newUser } from '../../support/moss.ts';
import { needs } from '../../support/programs.ts';
import { scratch, writeFiles } from '../../support/scratch.ts';
import { startSshd, USER } from '../../support/sshd.ts';

describe('device ssh-config, read by the real ssh and rsync', () => {
  const user = newUser({ 'src/a.txt': 'hello' }, { MOSS_CONFIG_DIR: join(scratch(), 'my 设置') });
  const config = join(user.home, '.ssh/config');
  let one, two, first;
  const run = (program, ...args) =>
    new Promise<any>((resolve) => {
      const options = { env: user.env, cwd: user.workspace };
      execFile(program, args, options, (error, stdout, stderr) =>
        resolve({ code: error?.code ?? 0, stdout, stderr }),
      );
    });
  const ssh = (host) => run('ssh', '-F', config, host, 'echo $HOME');

  before(async function () {
    needs(this, 'sshd', 'ssh', 'rsync');
    [one, two] = await Promise.all([startSshd(), startSshd()]);
    const key = join(scratch(), 'my "key" 100%');
    copyFileSync(one.key.path, key);
    one.addTo(user, 'RDK-01', { key });
    two.addTo(user, '板子', { jump: 'gate' });
    const gate = `Host gate\n HostName 127.0.0.1\n Port ${one.port}\n User ${USER}\n IdentityFile ${one.key.path}\n`;
    writeFiles(user.home, { '.ssh/config': gate });
    first = await user.moss(['device', 'ssh-config']);
    const [include] = /Include .*/.exec(first.stderr)!;
    writeFiles(user.home, {
      '.ssh/config': `${include}\n${gate}Host *\n BatchMode yes\n StrictHostKeyChecking no\n`,
    });
  });
  after(() => Promise.all([one?.stop(), two?.stop()]));

  it('logs in with the identity, directly and through a jump host', async () => {
    expect(first.code, first.all).to.equal(0);
    expect(await ssh('rdk-01')).to.include({ code: 0, stdout: `${one.home}\n` });
    const copied = await run('rsync', '-a', '-e', `ssh -F ${config}`, 'src/', `板子:${two.home}/src`);
    expect(copied.code, copied.stderr).to.equal(0);
    expect(readFileSync(join(two.home, 'src/a.txt'), 'utf8')).to.equal('hello');
  });

  it('contacts no board again, and says the same once it is included', async () => {
    const { connections } = one.cable;
    expect((await user.moss(['device', 'ssh-config'])).stdout).to.equal(first.stdout);
    expect(one.cable.connections).to.equal(connections);
  });

  it("holds each device to its own key, even at another's address, until device trust", async () => {
    one.addTo(user, 'twin', { hostKey: { type: 'ssh-ed25519', fingerprint: two.hostKey.fingerprint } });
    await user.moss(['device', 'ssh-config']);
    expect(await ssh('twin'))
      .to.include({ code: 255 })
      .and.property('stderr')
      .contain('HAS CHANGED');
    await user.moss(['device', 'trust', 'twin', '--host-key', one.hostKey.fingerprint]);
    expect(await ssh('twin')).to.include({ code: 0 });
  });

  it('names a board whose key cannot be had, which ssh then refuses', async () => {
    two.addTo(user, 'off');
    two.cable.unplug();
    expect(await user.moss(['device', 'ssh-config']))
      .to.include({ code: 10 })
      .and.property('stderr')
      .contain('refuse off');
    two.cable.restore();
    expect(await ssh('off'))
      .to.include({ code: 255 })
      .and.property('stderr')
      .contain('verification failed');
  });
});
