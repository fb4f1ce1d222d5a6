import { execFileSync } from 'node:child_process';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'chai';
import { findDevice } from '../../../host/device/registry/registry.ts';
import { trustDevice } from '../../../host/app/device/trust.ts';
import { writeFiles } from '../../support/scratch.ts';
import { startPasswordBoard } from '../../support/ssh-servers.ts';
import { newKey, startSshd } from '../../support/sshd.ts';
import { failureOf, logIn, person, useBoards } from './boards.ts';

describe("a board's host key", () => {
  const { keep, setVariable } = useBoards('ssh-keygen');
  const ecdsa = newKey('ecdsa', { bits: 256 });
  const stranger = newKey();
  const pinTo = (key) => ({ hostKey: { type: 'ssh-ed25519', fingerprint: key.fingerprint } });
  let sshd;
  before(async () => (sshd = await startSshd({ config: [`HostKey ${ecdsa.path}`] })));
  after(() => sshd?.stop());

  function knownHosts(line) {
    writeFiles(homedir(), {
      '.ssh/known_hosts': `# boards\n\n${line.replace('HOST', `[127.0.0.1]:${sshd.port}`)}\n`,
    });
  }

  it('is pinned at first contact, as ssh-keygen writes it', async () => {
    sshd.addTo(undefined);
    await logIn();
    const printed = execFileSync('ssh-keygen', ['-lf', sshd.hostKey.path], { encoding: 'utf8' });
    expect(findDevice('board').hostKey).to.deep.equal({
      type: 'ssh-ed25519',
      fingerprint: printed.split(' ')[1],
    });
  });

  it('is refused after a reflash before any credential is sent, until it is trusted', async () => {
    const reflashed = await keep(startPasswordBoard({ password: 'sunrise' }));
    reflashed.addTo(undefined, 'board', { ...pinTo(stranger), key: sshd.key.path, passwordEnv: 'BOARD_PW' });
    setVariable('BOARD_PW', 'sunrise');
    const refusal = await failureOf(logIn());
    expect(refusal.message).to.contain(stranger.fingerprint).and.contain(reflashed.hostKey.fingerprint);
    expect(refusal).to.include({ exitCode: 10, next: 'If you know why: moss device trust board' });

    await failureOf(trustDevice('board', { prompt: person(false) }));
    await failureOf(trustDevice('board', { hostKey: ecdsa.fingerprint }));
    expect(findDevice('board').hostKey!.fingerprint).to.equal(stranger.fingerprint);
    await trustDevice('board', { prompt: person(true) });
    expect(reflashed.offered).to.deep.equal([]);
    expect(await logIn()).to.contain('with a password');
  });

  it('belongs to the device, so two boards can take turns at one address', async () => {
    sshd.addTo(undefined, 'old', pinTo(stranger));
    sshd.addTo(undefined, 'new');
    await logIn('new');
    expect((await failureOf(logIn('old'))).message).to.contain('has changed');
  });

  it('can be given in advance, of any type that the board has', async () => {
    sshd.addTo(undefined, 'board', { hostKey: { fingerprint: ecdsa.fingerprint } });
    expect(await logIn()).to.contain(ecdsa.fingerprint);
    const before = sshd.cable.connections;
    await logIn();
    expect(sshd.cable.connections - before).to.equal(1);

    sshd.addTo(undefined, 'board', { hostKey: { fingerprint: stranger.fingerprint } });
    expect((await failureOf(logIn())).message).to.contain(`found    ${sshd.hostKey.fingerprint}`);
  });

  it('is taken from known_hosts, hashed or not', async () => {
    knownHosts(`other,HOST ${ecdsa.public}`);
    sshd.addTo(undefined);
    expect(await logIn()).to.contain(ecdsa.fingerprint);

    knownHosts(`HOST ${stranger.public}`);
    execFileSync('ssh-keygen', ['-Hf', join(homedir(), '.ssh/known_hosts')], { stdio: 'ignore' });
    expect(await logIn(), 'the pin outranks the file').to.contain(ecdsa.fingerprint);
    sshd.addTo(undefined);
    expect((await failureOf(logIn())).message).to.match(/expected SHA256:\S+ \(.*known_hosts:3\)/);
    expect((await failureOf(trustDevice('board', {}))).next).to.contain('--host-key');
    await trustDevice('board', { hostKey: sshd.hostKey.fingerprint });
    expect(await logIn()).to.contain(sshd.hostKey.fingerprint);
  });

  it('is refused when known_hosts revokes it, pinned or not', async () => {
    knownHosts(`@revoked * ${sshd.hostKey.public}`);
    sshd.addTo(undefined, 'board', pinTo(sshd.hostKey));
    expect((await failureOf(logIn())).message).to.contain('is revoked');
    expect((await failureOf(trustDevice('board', {}))).message).to.contain('is revoked');
  });
});
