// moss deletes or overwrites only what it made, or what has another copy.

import { existsSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'chai';
import { chatUser } from '../support/chat.ts';
import { initRepository } from '../support/git.ts';
import { goalUser, shell, write } from '../support/goal.ts';
import { scratch, writeFiles } from '../support/scratch.ts';
import { waitFor } from '../support/wait.ts';

const CHECK = { 'check.sh': '#!/bin/sh\ntest -f answer\n' };
const EDITED = '#!/bin/sh\ntest -s answer # by hand\n';

describe('runs and checkpoints', function () {
  this.timeout(60_000);

  for (const ignored of ['out/', 'out/\n.moss/']) {
    it(`survive git's cleaning, where .gitignore holds ${JSON.stringify(ignored)}`, async () => {
      const cleaning = 'git clean -fdx -e .env; git clean -fdX -e .moss; git stash --all';
      const next = 'git stash pop; git status --porcelain';
      const files = { '.gitignore': ignored, a: 'old', 'out/a.o': '' };
      const user = await chatUser([write('b', 'new'), 'Done.', shell(cleaning), shell(next), 'Done.'], files);
      const git = initRepository(user.workspace);
      await user.ask('Add b.');
      expect(git('status', '--porcelain')).to.equal('?? b');
      git('add', '--all');
      git('commit', '-m', 'Add b');
      const [{ id }] = (await user.json(['sessions'])).value.sessions;

      await user.ask('Clean up.');
      expect(existsSync(join(user.workspace, 'out'))).to.equal(false);
      expect(user.entries().filter(({ type }) => type === 'gate')).to.be.empty;
      expect(user.results().at(-1)).not.to.match(/\.moss\/runs|already exists/);
      expect(git('status', '--porcelain')).to.equal('');
      expect((await user.moss(['sessions', 'rewind', id])).stdout).to.include('deleted   b');
    });
  }
});

describe('an acceptance that cleans', function () {
  this.timeout(60_000);

  it('takes no run with it, and nothing of the protection stays behind', async () => {
    const user = await goalUser([], CHECK);
    initRepository(user.workspace);
    const { value: first } = await user.goal('--accept', 'true');
    expect(readdirSync(join(user.workspace, '.moss'), { recursive: true }).join()).not.to.include('.git/');
    const { value: second } = await user.goal('--accept', 'git clean -fdx');
    expect(second.verdict).to.equal('pass');
    expect(user.entries(first.runId)).not.to.be.empty;
  });
});

describe('a sealed file', function () {
  this.timeout(60_000);

  it('stays as the user saved it while the model thought, and the goal stops', async () => {
    const user = await goalUser(
      [
        write('answer', '42'),
        async () => {
          await sleep(50);
          writeFiles(user.workspace, { 'check.sh': EDITED });
          await sleep(50);
          return 'Done.';
        },
      ],
      CHECK,
    );
    const { value } = await user.goal('--accept', './check.sh');
    expect(value).to.include({ verdict: null, exitCode: 9 });
    expect(value.next).to.include('--reseal');
    expect(user.read('check.sh')).to.equal(EDITED);
    expect((await user.json(['task', 'resume', '--reseal'])).value.verdict).to.equal('pass');
  });

  it("stays as another goal finished it, even during this goal's own command", async () => {
    const waiting = 'until test -f judged; do sleep 0.05; done; touch answer';
    const user = await goalUser([shell(`touch waiting; ${waiting}`), write('check.sh', EDITED)], CHECK);
    const first = user.goal('--accept', './check.sh');
    await waitFor('the first goal', () => existsSync(join(user.workspace, 'waiting')));
    const second = await user.goal('--accept', 'grep -q hand check.sh', '--unprotect', 'check.sh');
    expect(second.value.verdict).to.equal('pass');
    writeFiles(user.workspace, { judged: '' });
    expect((await first).value).to.include({ verdict: null, exitCode: 9 });
    expect(user.read('check.sh')).to.equal(EDITED);
  });

  it('leaves a changed copy that outlives its run', async () => {
    const user = await goalUser([shell('echo "# whose?" >> check.sh')], CHECK);
    const { value } = await user.goal('--accept', './check.sh', '--max-repairs', '0');
    const kept = join(user.workspace, '.moss/kept', value.runId);
    expect((await user.moss(['runs', 'prune', '--keep', '0'])).stdout).to.include(kept);
    expect(readFileSync(join(kept, 'tampered/1/check.sh.changed'), 'utf8')).to.include('whose?');
  });

  it('is kept once for all failed goals, and freed when their workspace is gone', async () => {
    const size = 3_000_000;
    const user = await goalUser([], { 'tests/frames.bin': Buffer.alloc(size, 1) });
    const config = user.env.MOSS_CONFIG_DIR;
    const bytesKept = () => {
      const all = readdirSync(config, { recursive: true }).map((name) =>
        statSync(join(config, String(name))),
      );
      return [...new Map(all.map((stat) => [stat.ino, stat.size])).values()].reduce((a, b) => a + b, 0);
    };
    for (let count = 0; count < 2; count++)
      await user.goal('--accept', 'false', '--protect', 'tests', '--max-repairs', '0');
    const prune = () => user.moss(['runs', 'prune', '--keep', '9'], { cwd: scratch() });
    await prune();
    expect(bytesKept()).to.be.within(size, 1.5 * size);
    rmSync(user.workspace, { recursive: true });
    await prune();
    expect(bytesKept()).to.be.below(size / 10);
  });
});
