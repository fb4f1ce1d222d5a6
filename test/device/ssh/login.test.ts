import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { homedir, networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { expect } from 'chai';
import { openDevice } from '../../../host/device/link/open.ts';
import { findDevice } from '../../../host/device/registry/registry.ts';
import { Agent } from '../../../shared/wire.ts';
import { needs } from '../../support/programs.ts';
import { scratch, writeFiles } from '../../support/scratch.ts';
import { startPasswordBoard } from '../../support/ssh-servers.ts';
import { newKey, register, startSshd, USER } from '../../support/sshd.ts';
import { waitFor } from '../../support/wait.ts';
import { failureOf, logIn, person, useBoards } from './boards.ts';

describe('logging in to a board', () => {
  const { keep, setVariable } = useBoards();
  const lockedKey = () => newKey('ed25519', { passphrase: 'open sesame', cipher: 'aes256-ctr', rounds: 1 });
  let sshd;
  before(async () => (sshd = await startSshd()));
  after(() => sshd?.stop());
  const authorize = (key) => writeFiles(sshd.home, { '.ssh/authorized_keys': key.public });

  async function startAgent(keys) {
    const socket = join(scratch(), 'agent');
    const agent = spawn('ssh-agent', ['-D', '-a', socket], { stdio: 'ignore' });
    await keep({ stop: () => agent.kill() });
    setVariable('SSH_AUTH_SOCK', socket);
    // The socket is there before it listens. Status 1 is an agent's answer that it has no keys.
    await waitFor('ssh-agent', () => spawnSync('ssh-add', ['-l']).status === 1);
    execFileSync(
      'ssh-add',
      keys.map((key) => key.path),
      { stdio: 'ignore' },
    );
  }

  describe('with a key', () => {
    it('finds the usual keys of each type, also one saved with CRLF and a byte order mark', async () => {
      sshd.addTo(undefined, 'board', { key: undefined });
      for (const [type, bits] of [['rsa', 2048], ['ecdsa', 256], ['ed25519']]) {
        const key = newKey(type, { bits });
        authorize(key);
        writeFiles(homedir(), { [`.ssh/id_${type}`]: `\uFEFF${key.private.replaceAll('\n', '\r\n')}` });
        expect(await logIn()).to.contain(`.ssh/id_${type}`);
      }
    });

    it('unlocks a key from a variable or by asking, and otherwise says how', async () => {
      const key = lockedKey();
      authorize(key);
      sshd.addTo(undefined, 'board', { key: key.path });
      expect((await failureOf(logIn())).message).to.match(/is locked.*--passphrase-env/);
      const prompt = person('wrong', 'open sesame');
      expect(await logIn('board', { prompt })).to.contain(key.path);
      expect(prompt.asked).to.have.length(2);

      sshd.addTo(undefined, 'board', { key: key.path, passphraseEnv: 'PHRASE' });
      setVariable('PHRASE', 'open sesame');
      expect(await logIn()).to.contain(key.path);
      setVariable('PHRASE', 'mistaken');
      expect((await failureOf(logIn())).message).to.contain('The passphrase does not open');
    });

    it('asks for no passphrase of a key that the board would not take', async () => {
      writeFiles(homedir(), { '.ssh/id_ed25519': lockedKey().private, '.ssh/id_rsa': sshd.key.private });
      sshd.addTo(undefined, 'board', { key: undefined });
      const prompt = person();
      expect(await logIn('board', { prompt })).to.contain('id_rsa');
      expect(prompt.asked).to.deep.equal([]);
    });

    it('uses the ssh-agent, and only the named key of it when one is named', async function () {
      needs(this, 'ssh-agent', 'ssh-add');
      const keys = [...Array.from({ length: 7 }, () => newKey()), newKey('rsa', { bits: 2048 })];
      await startAgent(keys);
      sshd.addTo(undefined, 'board', { key: undefined });
      authorize(keys[1]);
      expect(await logIn()).to.contain('with ssh-agent');

      authorize(keys[7]);
      expect((await failureOf(logIn())).message).to.contain('too many attempts');
      sshd.addTo(undefined, 'board', { key: join(scratch({ 'k.pub': keys[7].public }), 'k.pub') });
      expect(await logIn()).to.contain('with ssh-agent');
    });

    it('still gets to ask for the password when the agent holds more keys than the board will try', async function () {
      needs(this, 'ssh-agent', 'ssh-add');
      await startAgent([newKey(), newKey(), newKey()]);
      const strict = await keep(startSshd({ config: ['MaxAuthTries 2', 'PasswordAuthentication yes'] }));
      strict.addTo(undefined, 'board', { key: undefined });
      // The question goes unanswered: this server would check a password against a real account.
      const prompt = { secret: (question) => Promise.reject(new Error(question)) };
      expect((await failureOf(logIn('board', { prompt }))).message).to.equal(
        `Password for ${USER}@127.0.0.1`,
      );
    });

    it('passes over an ssh-agent that has gone', async () => {
      setVariable('SSH_AUTH_SOCK', join(scratch(), 'gone'));
      sshd.addTo(undefined);
      expect(await logIn()).to.contain(sshd.key.path);
    });
  });

  describe('through ~/.ssh/config', () => {
    it('follows an alias through Include, whatever the case and the line ends', async () => {
      writeFiles(homedir(), {
        '.ssh/config': `Host other\r\n  Include wrong\r\nHost *\r\n  Include conf.d/*.conf\r\n  User nobody-here\r\n`,
        '.ssh/wrong': 'Host lab\n  Port 1\n',
        '.ssh/conf.d/a.conf': `# mine\nhost pi lab\n\thostname=127.0.0.1\n\tPORT ${sshd.port} # cable\n\tUser ${USER}\n\tIdentityFile "~/my keys/%n"\n`,
        'my keys/lab': sshd.key.private,
      });
      register(undefined, { id: 'board', host: 'lab' });
      expect(await logIn())
        .to.contain(`127.0.0.1:${sshd.port}`)
        .and.contain('my keys/lab');
    });

    it('goes through a ProxyJump, whose key is pinned too', async () => {
      const jump = await keep(startSshd());
      const gate = `Host gate\n HostName 127.0.0.1\n Port ${jump.port}\n User ${USER}\n IdentityFile ${jump.key.path}\n`;
      writeFiles(homedir(), { '.ssh/config': `Host lab\n HostName 127.0.0.1\n ProxyJump gate\n${gate}` });
      sshd.addTo(undefined, 'board', { host: 'lab' });
      const board = await keep(openDevice('board'));
      expect((await board.call(Agent.Identify, {})).home).to.equal(sshd.home);
      expect(jump.cable.connections).to.equal(1);
      expect(findDevice('board').jumpKeys![`127.0.0.1:${jump.port}`].fingerprint).to.equal(
        jump.hostKey.fingerprint,
      );

      jump.cable.unplug();
      expect((await failureOf(logIn())).message).to.contain("Cannot reach board's jump host");
    });

    it('goes through a ProxyCommand, and repeats its complaint', async () => {
      const pipe = `const s = net.connect(%p, '%h'); process.stdin.pipe(s).pipe(process.stdout)`;
      const script = join(scratch({ proxy: '#!/bin/sh\necho no tunnel today >&2; exit 3\n' }), 'proxy');
      writeFiles(homedir(), {
        '.ssh/config': `Host good\n ProxyCommand ${process.execPath} -e "${pipe}"\nHost bad\n ProxyCommand ${script}\nHost *\n HostName 127.0.0.1\n`,
      });
      sshd.addTo(undefined, 'board', { host: 'good' });
      expect(await logIn()).to.contain(sshd.hostKey.fingerprint);
      sshd.addTo(undefined, 'board', { host: 'bad' });
      expect((await failureOf(logIn())).message).to.contain('exited with 3: no tunnel today');
    });

    it('reports jump hosts that go round in a circle', async () => {
      writeFiles(homedir(), { '.ssh/config': 'Host *\n HostName 127.0.0.1\n ProxyJump gate\n' });
      sshd.addTo(undefined);
      expect(await failureOf(logIn()))
        .to.include({ exitCode: 3 })
        .and.property('message')
        .contain('circle');
    });
  });

  describe('with a password', () => {
    it('asks again after a wrong one, and not again when it redials', async () => {
      const server = await keep(startPasswordBoard({ password: 'sunrise 密码' }));
      server.addTo(undefined);
      const prompt = person('sunset', 'sunrise 密码');
      const board = await keep(openDevice('board', { prompt }));
      await board.call(Agent.Ping, {});
      server.cable.cut();
      await waitFor('a redial', () => board.call(Agent.Ping, {}).catch(() => false));
      expect(prompt.asked).to.have.length(2);
      expect(server.offered).to.deep.equal(['sunset', 'sunrise 密码', 'sunrise 密码']);
      expect(readFileSync(join(process.env.MOSS_CONFIG_DIR!, 'devices.json'), 'utf8')).not.to.contain(
        'sunrise',
      );
    });

    it('keeps asking when the board hangs up meanwhile, and gives the answer to a new connection', async () => {
      for (const kind of [{ password: 'sunrise' }, { questions: { 'Password: ': 'sunrise' } }]) {
        const server = await keep(startPasswordBoard(kind));
        server.addTo(undefined);
        const answers = ['sunset', 'sunrise'];
        async function secret(_question, signal) {
          if (answers.length === 1) {
            server.cable.cut();
            // A whole login takes longer than the news of the cut.
            sshd.addTo(undefined, 'other');
            await logIn('other');
          }
          signal.throwIfAborted();
          return answers.shift();
        }
        expect(await logIn('board', { prompt: { secret } })).to.contain('with a password');
        expect([answers, server.cable.connections]).to.deep.equal([[], 2]);
      }
    });

    it('tries a password that has stopped working once, however often it is asked to dial', async () => {
      const server = await keep(startPasswordBoard({ password: 'first one' }));
      server.addTo(undefined, 'board', { passwordEnv: 'BOARD_PW' });
      setVariable('BOARD_PW', 'first one');
      const { transport } = await keep(openDevice('board'));
      setVariable('BOARD_PW', 'stale one');
      server.cable.cut();
      await waitFor('the refusal', () =>
        transport.open().then(
          () => false,
          (error) => /refused/.test(error.message),
        ),
      );
      expect((await failureOf(transport.open())).next).to.contain('$BOARD_PW');
      expect(server.offered).to.deep.equal(['first one', 'stale one']);
    });

    it('answers keyboard-interactive, and leaves a second factor to the person', async () => {
      const server = await keep(
        startPasswordBoard({ questions: { 'Password: ': 'sunrise', 'Verification code: ': '1234' } }),
      );
      server.addTo(undefined, 'board', { passwordEnv: 'BOARD_PW' });
      setVariable('BOARD_PW', 'sunrise');
      const prompt = person('1234');
      expect(await logIn('board', { prompt })).to.contain('with a password');
      expect(prompt.asked).to.deep.equal(['127.0.0.1 asks: Verification code']);
      expect((await failureOf(logIn())).message).to.contain('Verification code, which needs a terminal');
    });

    it('stops at an interrupt during the question, and sends nothing', async () => {
      const server = await keep(startPasswordBoard({ password: 'sunrise' }));
      server.addTo(undefined);
      const typing = new AbortController();
      const prompt = {
        secret: (_question, signal) =>
          new Promise((_resolve, reject) => {
            signal.addEventListener('abort', () => reject(signal.reason));
            typing.abort();
          }),
      };
      expect((await failureOf(openDevice('board', { prompt, signal: typing.signal } as any))).name).to.equal(
        'AbortError',
      );
      expect(server.offered).to.deep.equal([]);
    });

    it("never shows the board's password to a jump host", async () => {
      const jump = await keep(startPasswordBoard({ password: 'other' }));
      sshd.addTo(undefined, 'board', { jump: jump.address, passwordEnv: 'BOARD_PW' });
      setVariable('BOARD_PW', 'for the board only');
      expect((await failureOf(logIn())).message)
        .to.contain('jump host')
        .and.contain('refused the login');
      expect(jump.offered).to.deep.equal([]);
    });

    it('reaches an IPv6 address', async () => {
      const hasIpv6 = Object.values(networkInterfaces())
        .flat()
        .some((each) => each!.address === '::1');
      // Where IPv6 is off, the mapped form of the IPv4 loopback still takes the same path.
      const host = hasIpv6 ? '::1' : '::ffff:127.0.0.1';
      const server = await keep(startPasswordBoard({ password: 'sunrise', host }));
      server.addTo(undefined, 'board', { host, port: server.directPort });
      expect(await logIn('board', { prompt: person('sunrise') })).to.contain(
        `[${host}]:${server.directPort}`,
      );
    });
  });
});
