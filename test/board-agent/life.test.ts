import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  truncateSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { Duplex } from 'node:stream';
import { setTimeout } from 'node:timers/promises';
import { promisify } from 'node:util';
import { expect } from 'chai';
import { Board } from '../../host/device/link/board.ts';
import { listJobs, startJob, stopJob } from '../../host/device/jobs/jobs.ts';
import { agentBundle } from '../../host/device/link/local.ts';
import { shortHash, socketPath } from '../../shared/agent-folder.ts';
import { Agent } from '../../shared/wire.ts';
import {
  agentPid,
  collect,
  localBoard,
  measure,
  pidIn,
  run,
  shutDown,
  startMeasuring,
  untilGone,
} from '../support/board.ts';
import { ROOT } from '../support/moss.ts';
import { isAlive, kill, processesWithHomeIn } from '../support/processes.ts';
import { scratch, writeFiles } from '../support/scratch.ts';
import { waitFor } from '../support/wait.ts';

const AGENT = join(ROOT, 'dist/agent.cjs');
const COUNTING = 'echo $$ > workload; n=0; while :; do echo MOSS frame n=$((n+=1)); sleep 0.02; done';

/** One record of output gives an event for each piece. */
const recordsIn = ({ events }) => [...new Set(events.map(({ sequence }) => sequence))];

describe("the agent's life", () => {
  const boards: Board[] = [];
  const newBoard = (options?) => {
    const board = localBoard(options);
    boards.push(board);
    return board;
  };
  afterEach(() => Promise.all(boards.splice(0).map((board) => board.close())));

  const socketOf = (board) => socketPath(board.folder, agentBundle().hash, process.getuid!());
  const agent = (board, command, prefix: string[] = []) => {
    const [program, ...args] = [...prefix, process.execPath, AGENT, command, '--dir', board.folder];
    return promisify(execFile)(program, args, { env: board.env });
  };

  it('is one agent however many start it at once, also over a stale socket', async () => {
    const first = newBoard();
    const dead = await agentPid(first);
    kill(dead);
    await waitFor('it to die', () => !isAlive(dead));
    expect(existsSync(socketOf(first))).to.equal(true);
    const pids = await Promise.all([1, 2, 3].map(() => agentPid(newBoard({ home: first.home }))));
    expect(processesWithHomeIn(first.home))
      .to.deep.equal([...new Set(pids)])
      .and.have.length(1);
  });

  it('describes the board, with its inventory taken by another process', async () => {
    const board = newBoard();
    const identity = await board.call(Agent.Identify, {});
    expect(identity).to.include({ home: board.home, arch: process.arch });
    expect(identity.agent?.services).to.include.members(['Agent', 'Jobs']);
    expect((await board.call(Agent.TakeInventory, {})).distribution).to.match(/\w/);
  });

  it('is closed to other users, also in a folder that was open, and refuses one that is a link', async () => {
    const board = newBoard();
    mkdirSync(join(board.folder, 'run'), { recursive: true });
    chmodSync(join(board.folder, 'run'), 0o777);
    await run(board, 'true');
    for (const name of ['run', 'jobs'])
      expect(statSync(join(board.folder, name)).mode & 0o777).to.equal(0o700);
    const linked = newBoard({ folder: scratch() });
    symlinkSync(scratch(), join(linked.folder, 'run'));
    expect(await agentPid(linked).catch(String)).to.include('cannot be closed to other users');
  });

  it('works from a folder too long for a socket, and leaves nothing outside it', async () => {
    const board = newBoard({ folder: join(scratch(), '很长'.repeat(20)) });
    expect((await run(board, 'echo hi')).stdout).to.equal('hi\n');
    expect(statSync(dirname(socketOf(board))).mode & 0o777).to.equal(0o700);
    await startJob(board, { command: COUNTING });
    await pidIn(board, 'workload');
    await board.close();
    await agent(board, 'stop');
    await untilGone(board);
    expect(existsSync(dirname(socketOf(board)))).to.equal(false);
  });

  it('stays for a job that nobody watches, and exits when idle', async () => {
    const board = newBoard({ env: { MOSS_AGENT_IDLE: '1s' } });
    const { id } = await startJob(board, { command: 'sleep 1.6' });
    await board.close();
    await untilGone(board);
    expect(readdirSync(join(board.folder, 'run'))).to.deep.equal([]);
    expect((await collect(newBoard({ home: board.home }), id)).end).to.include({
      kind: 'EXITED',
      exitCode: 0,
    });
  });

  it('runs from the script that the systemd unit names, and then never idles out', async () => {
    const board = newBoard();
    await shutDown(board);
    const unit = readFileSync(join(ROOT, 'deploy/moss-agent.service'), 'utf8');
    const [program, ...args] = /^ExecStart=(.*)/m.exec(unit)![1].replace('%h', board.home).split(' ');
    const service = spawn(program, args, { env: { ...board.env, MOSS_AGENT_IDLE: '0' } });
    await waitFor('it to listen', () => existsSync(socketOf(board)));
    await setTimeout(300);
    expect(await agentPid(newBoard({ home: board.home }))).to.equal(service.pid);
    service.kill();
    expect(await once(service, 'exit')).to.deep.equal([0, null]);
  });

  it("can be reached through a relay's standard input and output", async () => {
    const { folder, env } = newBoard();
    const relay = spawn(process.execPath, [AGENT, 'relay', '--dir', folder, '--marker', 'MARK'], { env });
    const [greeting] = await once(relay.stdout, 'data');
    expect(String(greeting)).to.match(/^MARK\{"socket":".*"\}\n$/);
    const open = async () => Duplex.from({ readable: relay.stdout, writable: relay.stdin });
    const board = new Board('relayed', { open, close() {} });
    expect((await run(board, 'echo hi')).stdout).to.equal('hi\n');
    await Promise.all([once(relay, 'exit'), board.close()]);
  });

  it('leaves a running job to the old version at an upgrade, where the new one reads, awaits and stops it', async () => {
    const old = newBoard();
    const content = Buffer.concat([agentBundle().content, Buffer.from('\n// A later version.\n')]);
    const upgraded = newBoard({ home: old.home, agent: { content, hash: shortHash(content) } });
    const id = await startMeasuring(old, COUNTING);
    await pidIn(old, 'workload');
    expect(await agentPid(upgraded)).not.to.equal(await agentPid(old));
    await old.close();
    let holder;
    const next = startMeasuring(upgraded, COUNTING, {}, {}, { onWaiting: (name) => (holder = name) });
    await waitFor('the new version to wait', () => holder === 'a test');
    const onEvents = (events) => events.some(({ type }) => type === 'interval') && stopJob(upgraded, id);
    const job = await collect(upgraded, id, { onEvents });
    expect(job.end).to.include({ kind: 'STOPPED', lastSequence: recordsIn(job).length });
    const running = await next;
    expect((await upgraded.call(Agent.Shutdown, {})).stoppedJobs).to.deep.equal([running]);
    await untilGone(old);
  });

  describe('when it is cut short', () => {
    /** Watches a measurement, and strikes once it has samples on disk. */
    async function struck(board, strike) {
      const pid = await agentPid(board);
      const id = await startMeasuring(board, COUNTING, { durationMs: 50_000 });
      let hasStruck = false;
      const onEvents = async (events) => {
        if (hasStruck || !events.some(({ type }) => type === 'interval')) return;
        hasStruck = true;
        await strike(pid, join(board.folder, 'jobs', id));
      };
      return collect(board, id, { onEvents });
    }

    async function cutPower(board) {
      // Frozen first, so that nothing notices the others go.
      for (const pid of processesWithHomeIn(board.home)) kill(pid, 'SIGSTOP');
      await waitFor('the board to halt', () => {
        const left = processesWithHomeIn(board.home);
        for (const pid of left) kill(pid);
        return left.length === 0;
      });
    }

    it('reports a killed agent, whose workload is stopped and whose lock is free', async () => {
      const board = newBoard();
      const job = await struck(board, (pid) => kill(pid));
      expect(job.end).to.include({ kind: 'AGENT_DIED', lastSequence: recordsIn(job).length });
      expect(isAlive(await pidIn(board, 'workload'))).to.equal(false);
      expect((await measure(board, 'true')).end.exitCode).to.equal(0);
    });

    it("stops a killed agent's workload even if no host comes back", async () => {
      const board = newBoard();
      await startJob(board, { command: 'echo $$ > workload; exec sleep 100' });
      await pidIn(board, 'workload');
      kill(await agentPid(board));
      await untilGone(board);
      expect((await listJobs(board))[0].end?.kind).to.equal('AGENT_DIED');
    });

    it("does not blame the workload for a shutdown's SIGTERM", async () => {
      const board = newBoard();
      const job = await struck(board, async (pid) => {
        for (const target of [await pidIn(board, 'workload'), pid]) kill(target, 'SIGTERM');
      });
      expect(job.end.kind).to.equal('AGENT_DIED');
      expect(job.end.reason).to.include('told to exit');
    });

    it('reports a reboot', async () => {
      const board = newBoard();
      const id = await startMeasuring(board, COUNTING);
      await pidIn(board, 'workload');
      await cutPower(board);
      const folder = join(board.folder, 'jobs', id);
      const header = readFileSync(join(folder, 'job.json'), 'utf8');
      writeFiles(folder, { 'job.json': header.replace(/"bootId":"[^"]*"/, '"bootId":"earlier"') });
      expect((await collect(board, id)).end.kind).to.equal('REBOOTED');
    });

    it('reports records that the disk lost, whatever the job had come to', async () => {
      const board = newBoard();
      const id = await startMeasuring(board, COUNTING, { durationMs: 50 });
      expect((await collect(board, id)).end.kind).to.equal('COMPLETED');
      const spool = join(board.folder, 'jobs', id, '1.spool');
      truncateSync(spool, statSync(spool).size - 1);
      expect((await collect(board, id)).end.kind).to.equal('DAMAGED');
    });

    it('reports a disk that takes no more, and stops the workload', async () => {
      const board = newBoard();
      await agent(board, 'start', ['sh', '-c', 'ulimit -f 100; exec "$@"', 'sh']);
      const command = 'echo $$ > workload; while sleep 0.02; do yes MOSS frame | head -n 1000; done';
      const { end } = await measure(board, command, { durationMs: 50_000 });
      expect(end.kind).to.equal('DISK_FULL');
      expect(isAlive(await pidIn(board, 'workload'))).to.equal(false);
    });
  });
});
