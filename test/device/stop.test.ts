import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { expect } from 'chai';
import { takeLock } from '../../board-agent/lock.ts';
import { stopDevice } from '../../host/app/device/stop.ts';
import { REBOOT_MS } from '../../host/device/jobs/redial.ts';
import { watchJob } from '../../host/device/jobs/jobs.ts';
import { Jobs } from '../../shared/wire.ts';
import { agentPid, localBoard, pidIn } from '../support/board.ts';
import { newUser, ROOT } from '../support/moss.ts';
import { isAlive, kill } from '../support/processes.ts';
import { writeFiles } from '../support/scratch.ts';
import { startSshd } from '../support/sshd.ts';
import { waitFor } from '../support/wait.ts';
import { failureOf, person, useBoards } from './ssh/boards.ts';

const SLEEPER = 'echo $$ > ~/pid; exec sleep 600';

describe('stopping a board that colleagues share', () => {
  const { keep } = useBoards();

  it("ends another's check only when forced, and tells them by whom", async () => {
    const sshd = await keep(startSshd());
    const [ada, bob] = [newUser({}, { USER: 'ada' }), newUser({}, { USER: 'bob' })];
    for (const user of [ada, bob]) sshd.addTo(user, 'b');
    const check = ada.start(['check', '--run', SLEEPER, '--expect', 'mem < 101 for 10m', '--device', 'b']);
    const pid = await pidIn(sshd, 'pid');
    for (const command of ['stop b', 'stop b latest', 'remove b --purge']) {
      const refused = await bob.moss(['device', ...command.split(' ')]);
      expect(refused.code, command).to.equal(2);
      expect(refused.stderr).to.include('ada@').and.include('--force');
    }
    expect(isAlive(pid)).to.equal(true);
    expect((await bob.moss(['device', 'stop', 'b', '--force'])).stdout).to.include('and 1 job');
    expect(isAlive(pid)).to.equal(false);
    const { code, all } = await check.done;
    expect(code).to.equal(9);
    expect(all).to.include('stopped by bob@');
  });

  it('asks about a service, which is nobody’s own', async () => {
    const sshd = await keep(startSshd());
    sshd.addTo(undefined, 'b');
    const user = newUser({ 'app/main.sh': SLEEPER });
    sshd.addTo(user, 'b');
    await user.moss(['device', 'deploy', 'b', 'app', '--start', 'sh main.sh']);
    const pid = await pidIn(sshd, 'pid');
    expect((await user.moss(['device', 'stop', 'b'])).code).to.equal(2);
    const prompt = person(false, true);
    expect((await failureOf(stopDevice('b', { prompt }))).message).to.equal('Nothing was stopped.');
    expect(isAlive(pid)).to.equal(true);
    await stopDevice('b', { prompt });
    expect(isAlive(pid)).to.equal(false);
  });

  it('names the start-up file when the login becomes another shell, but waits for a slow one', async () => {
    const sshd = await keep(startSshd({ config: ['ForceCommand . ~/login; eval "$SSH_ORIGINAL_COMMAND"'] }));
    const user = newUser({}, { MOSS_SSH_TIMEOUT: '5s' });
    sshd.addTo(user, 'b');
    // As fish does, this reads all of its input before it runs any.
    writeFiles(sshd.home, { login: 'exec cat >/dev/null' });
    const { code, stderr } = await user.moss(['device', 'test', 'b']);
    expect(code).to.equal(10);
    expect(stderr).to.include('the login runs no command').and.include('~/.bashrc');
    writeFiles(sshd.home, { login: 'sleep 1.5' });
    expect((await user.moss(['device', 'stop', 'b'])).code).to.equal(0);
  });
});

describe('an agent that is frozen', () => {
  it('is given up without the wait for a reboot, and `device stop` ends it and its job', async () => {
    const user = newUser();
    await user.moss(['device', 'exec', 'local', '--detach', '--', SLEEPER]);
    const board = localBoard({ home: user.home, silenceMs: 2000 });
    const [agent, job] = [await agentPid(board), await pidIn(board, 'pid')];
    const [{ id }] = (await board.call(Jobs.List, {})).jobs;
    kill(agent, 'SIGSTOP');
    const error = await failureOf(watchJob(board, id, { patienceMs: REBOOT_MS + 1000 }));
    await board.close();
    expect(error.exitCode).to.equal(10);
    expect(error.message).to.include('does not answer').and.include('moss device stop local');
    expect((await user.moss(['device', 'stop', 'local'])).stdout).to.include(id);
    expect([agent, job].filter(isAlive)).to.deep.equal([]);
  });

  it("lets no job outlive its time-out, and does not take that stop for the job's own end", async () => {
    const user = newUser();
    const command = 'trap "exit 0" INT; echo $$ > ~/pid; sleep 600';
    const board = localBoard({ home: user.home });
    const agent = await agentPid(board);
    const { id } = await board.call(Jobs.Start, { id: 'late', command, timeoutMs: 3000 });
    const job = await pidIn(board, 'pid');
    await board.call(Jobs.List, {});
    kill(agent, 'SIGSTOP');
    try {
      await waitFor('the job to be stopped', () => !isAlive(job));
    } finally {
      kill(agent, 'SIGCONT');
    }
    expect((await watchJob(board, id)).reason).to.include('frozen');
    await board.close();
  });

  it('keeps nobody waiting for its lock', async () => {
    const name = `test ${process.pid}`;
    const lock = JSON.stringify(join(ROOT, 'board-agent/lock.ts'));
    const code = `import(${lock}).then((m) => m.takeLock('${name}')).then(() => console.log('held'))`;
    const holder = spawn(process.execPath, ['--import', 'tsx', '-e', code], { cwd: ROOT });
    try {
      await once(holder.stdout, 'data');
      holder.kill('SIGSTOP');
      expect((await failureOf(takeLock(name, { silenceMs: 200 }))).message).to.include('does not answer');
    } finally {
      holder.kill('SIGKILL');
    }
  });
});
