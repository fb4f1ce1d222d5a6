import { expect } from 'chai';
import { findRun } from '../../host/ledger/store.ts';
import { write } from '../support/goal.ts';
import { routedUser } from '../support/routed.ts';
import { waitFor } from '../support/wait.ts';

const PLAN = JSON.stringify({ steps: [{ id: 'one', task: 'Go.', accept: 'test -e done' }] });

describe('a detached goal', () => {
  it('runs on, is listed and stopped from anywhere, resumed, and watched to its verdict', async () => {
    let isWatched = false;
    const user = await routedUser(
      { Go: [() => new Promise(() => {}), () => waitFor('a watcher', () => isWatched && write('done', ''))] },
      { 'plan.json': PLAN },
    );
    const elsewhere = { cwd: user.home };
    const started = await user.moss(['goal', '--workflow', 'plan.json', '--detach']);
    const runId = started.stdout.trim();
    expect(started.code).to.equal(0);
    const [listed] = (await user.json(['daemon'], elsewhere)).value.runs;
    expect(listed).to.include({ runId, status: 'running', workspace: user.workspace });

    const leaving = user.start(['attach']);
    await waitFor(
      'the replay',
      () => leaving.output.stderr.includes('Sealed') && user.requests.Go.length > 0,
    );
    leaving.child.kill('SIGINT');
    expect([(await leaving.done).code, findRun(user.workspace).record.status]).to.deep.equal([
      130,
      'running',
    ]);

    expect((await user.moss(['daemon', 'stop'], elsewhere)).stdout).to.include(`moss task resume ${runId}`);
    expect(findRun(user.workspace).record).to.include({ status: 'interrupted', reason: 'Interrupted.' });

    expect((await user.json(['task', 'resume', '--detach'])).value).to.include({ runId, status: 'running' });
    const watching = user.start(['attach', runId.slice(-6)], elsewhere);
    isWatched = await waitFor('the replay', () => watching.output.stderr.includes('Sealed'));
    const { code, stdout, stderr } = await watching.done;
    expect([code, /^PASS/m.test(stdout), stderr.includes('[one] write_file')]).to.deep.equal([0, true, true]);
  });

  it('reports what keeps it from starting, and exits as a failing run does when watched', async () => {
    const user = await routedUser({ Go: [] });
    const refused = await user.moss(['goal', 'Go.', '--check', 'none.yaml', '--detach']);
    expect([refused.code, refused.stderr.includes('does not exist')]).to.deep.equal([2, true]);
    await user.moss(['goal', 'Go.', '--accept', 'false', '--max-repairs', '0', '--detach']);
    expect((await user.json(['attach'])).value).to.include({ verdict: 'fail', exitCode: 1 });
  });
});
