import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { newUser } from '../../support/moss.ts';
import { writeFiles } from '../../support/scratch.ts';
import { loginScript, startPasswordBoard } from '../../support/ssh-servers.ts';
import { closedPort, newKey, startSshd } from '../../support/sshd.ts';
import { waitFor } from '../../support/wait.ts';
import { useBoards } from './boards.ts';

describe('the device commands', () => {
  const { keep } = useBoards('ssh-keygen');

  it('add a board in one step, test it, and notice when it is another', async () => {
    const [user, sshd] = [newUser(), await keep(startSshd())];
    const add = (...more) =>
      user.moss(['device', 'add', 'rdk-01', sshd.address, '--key', sshd.key.path, '--kind', 'RDK', ...more]);
    const added = await add();
    expect(added.code, added.all).to.equal(0);
    expect(added.stderr).to.contain(sshd.hostKey.fingerprint);
    for (const stage of ['reach', 'log in', 'runtime', 'agent', 'round trip', 'clock offset']) {
      expect(added.stdout).to.match(new RegExp(`^ok +${stage} +\\S`, 'm'));
    }
    const { value } = await user.json(['device', 'test']);
    expect(value).to.include({ id: 'rdk-01', ok: true });
    expect(value.identity.home).to.equal(sshd.home);
    expect(Math.abs(value.clockOffsetMs)).to.be.at.most(value.roundTripMs + 2);
    expect((await add('--label', 'site=lab')).stderr).to.contain('--replace');

    const other = newKey().fingerprint;
    const refused = await add('--replace', '--host-key', other);
    expect(refused.code).to.equal(10);
    expect(refused.stderr).to.contain('moss device trust rdk-01');
    expect((await add('--replace')).code, 'adding again drops no pin').to.equal(10);
    const trust = ['device', 'trust', 'rdk-01', '--host-key', sshd.hostKey.fingerprint];
    expect((await user.moss(trust)).stdout).to.contain(`${sshd.hostKey.fingerprint}, in place of ${other}`);
    expect((await user.moss(['device', 'exec', 'rdk-01', '--', 'printenv', 'HOME'])).stdout).to.equal(
      `${sshd.home}\n`,
    );

    expect((await user.moss(['device', 'remove', 'RDK-01'])).code).to.equal(0);
    expect((await user.json(['device', 'list'])).value.devices).to.deep.equal([]);
    expect(existsSync(sshd.folder)).to.equal(true);
  });

  it('name the cause and the next step of a refused login and of an unreachable host', async () => {
    const [user, sshd] = [newUser(), await keep(startSshd())];
    const port = await closedPort();
    const [refused, dead] = await Promise.all([
      user.moss(['device', 'add', 'a', sshd.address, '--key', newKey().path]),
      user.json(['device', 'add', 'b', `127.0.0.1:${port}`]),
    ]);
    expect(refused.stdout).to.match(/^ok +reach .*\nfailed +log in\n$/);
    expect(refused.stderr).to.match(/refused the login as \S+\n +Tried key .* It takes: publickey/);
    expect(dead.value).to.deep.include({ ok: false, stages: [{ stage: 'reach', ok: false, detail: '' }] });
    expect(dead.stderr).to.contain('the connection was refused').and.contain('b stays registered');
    for (const { code, stderr } of [refused, dead]) {
      expect(code).to.equal(10);
      expect(stderr)
        .to.match(/\nNext: .*\n$/)
        .and.not.match(/\n +at /);
    }
  });

  it('make no key over a public key whose private half is elsewhere', async () => {
    const [user, server] = [newUser(), await keep(startPasswordBoard({ password: 'correct horse' }))];
    writeFiles(user.home, { '.ssh/id_ed25519.pub': 'mine' });
    const added = await user.moss(
      ['device', 'add', 'x5', server.address, '--password-env', 'BOARD_PW', '--install-key'],
      { env: { BOARD_PW: 'correct horse' } },
    );
    expect(added.all).to.include('without its key');
    expect(readFileSync(join(user.home, '.ssh/id_ed25519.pub'), 'utf8')).to.equal('mine');
  });

  it('swap a password for a key, store no secret, and take the key out again on a purge', async () => {
    const password = 'correct horse';
    const [user, server] = [newUser(), await keep(startPasswordBoard({ password }))];
    const keysFile = join(server.home, '.ssh/authorized_keys');
    writeFiles(server.home, { '.ssh/authorized_keys': 'ssh-ed25519 AAAA colleague' });
    const env = { BOARD_PW: password, MOSS_DEBUG: '1' };
    const added = await user.moss(
      ['device', 'add', 'x5', server.address, '--password-env', 'BOARD_PW', '--install-key'],
      { env },
    );
    expect(added.code, added.all).to.equal(0);
    expect(added.all).not.to.contain(password);
    const publicKey = execFileSync('ssh-keygen', ['-yf', join(user.home, '.ssh/id_ed25519')], {
      encoding: 'utf8',
    });
    expect(readFileSync(keysFile, 'utf8')).to.equal(`ssh-ed25519 AAAA colleague\n${publicKey.trim()} moss\n`);
    for (const entry of [user.home, server.home].flatMap((home) =>
      readdirSync(home, { recursive: true, withFileTypes: true }),
    )) {
      if (entry.isFile())
        expect(readFileSync(join(entry.parentPath, entry.name), 'latin1')).not.to.contain(password);
    }

    const purged = await user.moss(['device', 'remove', 'x5', '--purge']);
    expect(purged.code, purged.all).to.equal(0);
    expect(readdirSync(server.home)).to.deep.equal(['.ssh']);
    expect(readFileSync(keysFile, 'utf8')).to.equal('ssh-ed25519 AAAA colleague\n');
  });

  it('stop at Ctrl+C in the middle of a stage', async () => {
    const [user, sshd] = [
      newUser(),
      await keep(startSshd({ config: [loginScript('touch ~/here; cat >/dev/null')] })),
    ];
    sshd.addTo(user);
    const { child, done } = user.start(['device', 'test']);
    await waitFor('the stage', () => existsSync(join(sshd.home, 'here')));
    child.kill('SIGINT');
    expect((await done).code).to.equal(130);
  });
});
