import { expect } from 'chai';
import { pidIn } from '../support/board.ts';
import { newUser } from '../support/moss.ts';
import { isAlive, processesWithHomeIn } from '../support/processes.ts';
import { needs } from '../support/programs.ts';
import { writeFiles } from '../support/scratch.ts';
import { startSshd } from '../support/sshd.ts';
import { waitFor } from '../support/wait.ts';

describe('moss device exec, jobs, logs, top and stop', () => {
  const user = newUser();
  const device = (...args) => user.moss(['device', ...args]);

  it('run on local with no set-up, with arguments as typed, input, and the exit status', async () => {
    const words = [
      'A=a b',
      'sh',
      '-c',
      'cat /dev/stdin; printf "[%s]" "$A" "$B" "$@"; echo no >&2; exit 7',
      'sh',
      '$x',
      '',
      '~/y',
    ];
    const result = await user.moss(['device', 'exec', 'local', '--env', 'B=1=2', '--', ...words], {
      input: 'in\n',
    });
    expect(result).to.include({ code: 7, stdout: `in\n[a b][1=2][$x][][${user.home}/y]`, stderr: 'no\n' });
  });

  it('say why a command did not run to its end', async () => {
    const [late, lost, bad, unknown] = await Promise.all([
      device('exec', 'local', '--timeout', '100ms', '--', 'sleep 100'),
      device('exec', 'local', '--cwd', '/no/such', '--detach', '--', 'true'),
      device('exec', 'local', '--env', 'A', '--', 'true'),
      device('logs', 'local', 'zzz'),
    ]);
    expect([late.code, lost.code, bad.code, unknown.code]).to.deep.equal([124, 2, 2, 2]);
    expect(lost.stderr).to.include('no folder /no/such');
    expect(unknown.stderr).to.include('Next: moss device jobs local');
  });

  it('stop the command at Ctrl+C, and when nobody reads it', async () => {
    const interrupted = user.start(['device', 'exec', 'local', '--', 'echo $$ > pid; sleep 100']);
    const unread = user.start(['device', 'exec', 'local', '--', 'yes']);
    unread.child.stdout.destroy();
    const pid = await pidIn(user, 'pid');
    interrupted.child.kill('SIGINT');
    expect([(await interrupted.done).code, isAlive(pid), (await unread.done).code]).to.deep.equal([
      130,
      false,
      141,
    ]);
  });

  it('list, follow and stop a detached job, whose log cannot drive the terminal', async () => {
    const command = `trap 'echo bye; exit' INT; printf 'one\\n\\033[2Jtwo\\n'; sh -c 'echo $$ > up; exec sleep 600'`;
    const id = (await device('exec', 'local', '--detach', '--', command)).stdout.trim();
    await pidIn(user, 'up');
    const following = user.start(['device', 'logs', 'local', id.slice(0, 8), '--follow']);
    const [table, listed] = await Promise.all([
      device('jobs', 'local'),
      user.json(['device', 'jobs', 'local']),
    ]);
    expect(table.stdout).to.match(new RegExp(`${id} +running`));
    expect(listed.value.jobs.at(-1)).to.include({ id, state: 'running', exitCode: null });
    await waitFor('the log', () => following.output.stdout.includes('two'));
    expect((await device('stop', 'local', id)).stdout).to.include(`Stopped job ${id}`);
    expect(await following.done).to.include({ code: 0, stdout: 'one\ntwo\nbye\n' });
    expect((await device('logs', 'local', '--tail', '1', '-t')).stdout).to.match(/^ +\d+\.\d{3} {2}bye\n$/);
  });

  it("read the board's sensors, and then stop its agent", async () => {
    const { value } = await user.json(['device', 'top', 'local', '--count', '2', '--every', '100ms']);
    expect(value.readings).to.have.length(2);
    expect(value.readings[1].mem).to.be.within(0.01, 100);
    expect(await device('stop', 'local')).to.include({ code: 0, stdout: 'Stopped the agent on local.\n' });
    await waitFor('the agent to go', () => processesWithHomeIn(user.home).length === 0);
  });

  it('keep a command and its output whole while the cable of an SSH board is out', async function () {
    needs(this, 'sshd');
    const board = await startSshd();
    try {
      board.addTo(user);
      const command = 'echo a; until [ -e go ]; do sleep 0.02; done; echo b; echo $$ > over; exit 5';
      const running = user.start(['device', 'exec', 'board', '--', command]);
      await waitFor('its first line', () => running.output.stdout);
      board.cable.unplug();
      writeFiles(board.home, { go: '' });
      await pidIn(board, 'over');
      await waitFor('the loss to be told', () => running.output.stderr.includes('is down'));
      board.cable.restore();
      expect(await running.done).to.include({ code: 5, stdout: 'a\nb\n' });
    } finally {
      await board.stop();
    }
  });
});
