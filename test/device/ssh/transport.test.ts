import { createServer } from 'node:net';
import { existsSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { agentBundle } from '../../../host/device/link/local.ts';
import { openDevice } from '../../../host/device/link/open.ts';
import { LinkError } from '../../../host/device/link/transport.ts';
import { shortHash } from '../../../shared/agent-folder.ts';
import { Agent } from '../../../shared/wire.ts';
import { run } from '../../support/board.ts';
import { isAlive, kill } from '../../support/processes.ts';
import { needs } from '../../support/programs.ts';
import {
  busyboxPath,
  loginScript,
  needsMountNamespace,
  nodeWrapper,
  startDropbear,
  startPasswordBoard,
} from '../../support/ssh-servers.ts';
import { listen, register, startSshd } from '../../support/sshd.ts';
import { waitFor } from '../../support/wait.ts';
import { failureOf, useBoards, visit } from './boards.ts';

describe('the link to a board', () => {
  const { keep, setVariable } = useBoards();

  /** More output than an SSH window holds. */
  async function expectWorks(server, how) {
    server.addTo(undefined);
    expect((await visit()).stages.agent).to.contain(how);
    const board = await keep(openDevice('board'));
    const { stdout } = await run(board, `echo "$HOME"; head -c 3000000 /dev/zero | tr '\\0' x`);
    expect(stdout).to.equal(`${server.home}\n${'x'.repeat(3_000_000)}`);
  }

  it('works with forwarding off, no SFTP and two sessions at most', async () => {
    const config = ['AllowTcpForwarding no', 'AllowStreamLocalForwarding no', 'MaxSessions 2'];
    await expectWorks(await keep(startSshd({ config })), 'over a relay');
  });

  it('works with dropbear and a BusyBox userland', async function () {
    needs(this, 'dropbear', 'busybox');
    needsMountNamespace(this);
    await expectWorks(await keep(startDropbear(busyboxPath({ node: nodeWrapper() }))), 'over a relay');
  });

  it('works under a login shell that prints a lot, on both streams, and ends in half a line', async () => {
    const chatter = `yes 'moss-0 ready {"socket":"/x"}' | head -n 9000; echo 欢迎 >&2; printf '\\033[1m\\377 ready'`;
    const config = [loginScript(chatter), 'DisableForwarding yes'];
    await expectWorks(await keep(startSshd({ config })), 'over a relay');
  });

  it('falls back to the relay when a request to forward is never answered', async () => {
    const onClient = (client) => client.on('openssh.streamlocal', () => {});
    const server = await keep(startPasswordBoard({ password: 'sunrise', ident: 'OpenSSH_9.2', onClient }));
    server.addTo(undefined);
    async function secret() {
      // Only now, so that the handshake has the usual time.
      setVariable('MOSS_SSH_TIMEOUT', '1500ms');
      return 'sunrise';
    }
    expect((await visit('board', { prompt: { secret } })).stages.agent).to.contain('over a relay');
  });

  it('gives up on a port that accepts and then says nothing', async () => {
    const silent = createServer((socket) => socket.on('error', () => {}).resume());
    register(undefined, { id: 'board', host: '127.0.0.1', port: await listen(await keep(silent)) });
    setVariable('MOSS_SSH_TIMEOUT', '100ms');
    const error = await failureOf(openDevice('board'));
    expect(error).to.be.instanceOf(LinkError).and.property('message').contain('no SSH answer within 100ms');
  });

  describe('once the agent runs', () => {
    let sshd;
    before(async () => {
      sshd = await startSshd({
        config: [loginScript('umask 027; while [ -e ~/slow ]; do sleep 0.05; done'), 'MaxSessions 1'],
      });
    });
    beforeEach(() => sshd.addTo(undefined));
    after(() => sshd?.stop());

    it("reaches it without waiting for the board's shell", async () => {
      const first = await visit();
      expect(first.stages.agent).to.contain('over a forwarded socket');
      writeFileSync(join(sshd.home, 'slow'), '');
      await keep({ stop: () => rmSync(join(sshd.home, 'slow')) });
      expect((await visit()).agent!.pid).to.equal(first.agent!.pid);
    });

    it("closes its folder to other users, and leaves jobs the login's umask", async () => {
      const board = await keep(openDevice('board'));
      expect((await run(board, 'umask; echo "$MARKER$DIR$NODE"')).stdout).to.equal('0027\n\n');
      for (const name of ['', 'run']) expect(statSync(join(sshd.folder, name)).mode & 0o777).to.equal(0o700);
    });

    it('redials after the cable is pulled, and says so meanwhile', async () => {
      const board = await keep(openDevice('board'));
      await board.call(Agent.Ping, {});
      sshd.cable.unplug();
      for (let call = 0; call < 2; call++)
        expect(await failureOf(board.call(Agent.Ping, {}))).to.be.instanceOf(LinkError);
      sshd.cable.restore();
      expect((await board.call(Agent.Identify, {})).home).to.equal(sshd.home);
    });

    it('notices a link that has gone silent', async () => {
      await visit();
      // The handshake has to fit in this too. Silence is noticed after twice as long.
      setVariable('MOSS_SSH_TIMEOUT', '2500ms');
      const board = await keep(openDevice('board'));
      await board.call(Agent.Ping, {});
      sshd.cable.stall();
      await keep({ stop: () => sshd.cable.restore() });
      expect(
        await failureOf(board.call(Agent.Ping, {}, { signal: AbortSignal.timeout(15_000) })),
      ).to.be.instanceOf(LinkError);
    });

    it('starts it again over a stale socket, and replaces its file if that is damaged', async () => {
      const { agent } = await visit();
      kill(agent!.pid);
      await waitFor('the agent to die', () => !isAlive(agent!.pid));
      expect(existsSync(join(sshd.folder, `run/${agent!.hash}.sock`))).to.equal(true);
      writeFileSync(join(sshd.folder, `agents/${agent!.hash}.cjs`), '');
      expect((await visit()).agent)
        .to.include({ hash: agent!.hash })
        .and.not.include({ pid: agent!.pid });
    });

    it('installs a newer agent beside it, and lets its job finish', async () => {
      const old = await keep(openDevice('board'));
      const job = run(old, 'touch ~/started; until [ -e ~/go ]; do sleep 0.05; done; echo finished');
      await waitFor('the job', () => existsSync(join(sshd.home, 'started')));
      const content = Buffer.concat([agentBundle().content, Buffer.from('\n// newer\n')]);
      const newer = await visit('board', { agent: { content, hash: shortHash(content) } });
      expect(newer.agent!.hash).to.equal(shortHash(content));
      expect(readdirSync(join(sshd.folder, 'agents'))).to.have.length(2);
      writeFileSync(join(sshd.home, 'go'), '');
      expect((await job).stdout).to.equal('finished\n');
    });
  });
});
