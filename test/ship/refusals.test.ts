import { expect } from 'chai';
import { appendFileSync, chmodSync, cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { evidenceOf, LOCALLY, together, userWith } from '../support/checks.ts';
import { initRepository } from '../support/git.ts';
import { newUser } from '../support/moss.ts';
import { writeFiles } from '../support/scratch.ts';

const QUICK = { expect: ['latency.max < 10ms'], duration: '200ms' };

async function refused(user, args = [], code = 2) {
  const result = await user.moss(['ship', ...args]);
  expect(result.code, result.all).to.equal(code);
  expect((await user.json(['runs', '--kind', 'ship'])).value.runs).to.deep.equal([]);
  return result.stderr;
}

describe('moss ship refuses', () => {
  together({
    async 'another build, a log that this user did not sign, and evidence that was changed'() {
      const user = userWith(QUICK, { 'old.txt': '', 'run.sh': '', '配置.txt': 'a' });
      initRepository(user.workspace);
      const checked = await user.moss(LOCALLY);
      expect(checked.stdout).to.match(/as a service: moss ship \d{8}-\S+\n$/);
      const colleague = newUser();
      cpSync(user.workspace, colleague.workspace, { recursive: true });
      expect(await refused(colleague)).to.include('commands that this user did not sign');

      writeFiles(user.workspace, { 'app/配置.txt': 'b', 'app/new.txt': '' });
      rmSync(join(user.workspace, 'app/old.txt'));
      chmodSync(join(user.workspace, 'app/run.sh'), 0o755);
      expect(await refused(user))
        .to.include('Changed: 配置.txt.\n  New: new.txt.\n  Missing: old.txt.\n  Other permissions: run.sh.')
        .and.include('To ship these files: moss check')
        .and.include('For the build that passed: git stash -u\n');

      appendFileSync(join(evidenceOf(user).folder, 'samples.jsonl'), '\n');
      expect(await refused(user, [], 9)).to.include('does not verify');
    },

    async 'an earlier pass behind a later miss, unless it is named'() {
      const user = userWith(QUICK);
      const { runId } = (await user.json(LOCALLY)).value;
      writeFiles(user.workspace, { 'strict.yaml': JSON.stringify({ run: 'false', ...QUICK }) });
      const missed = await user.moss(['check', 'strict.yaml', '--device', 'local']);
      expect(missed.stdout).not.to.include('moss ship');
      expect(await refused(user))
        .to.include('did not pass')
        .and.include(`only by name: moss ship ${runId}`);
    },

    async 'a workload that ends by itself, and a check that deploys nothing'() {
      const ends = userWith({ run: 'echo MOSS frame latency=5', expect: QUICK.expect });
      const inPlace = userWith({ ...QUICK, deploy: undefined, run: 'node app/main.js' });
      for (const [user, why] of [
        [ends, 'a service must run on'],
        [inPlace, 'names no build'],
      ] as const) {
        expect(await user.moss(LOCALLY))
          .to.include({ code: 0 })
          .and.have.property('stdout')
          .not.include('moss ship');
        expect(await refused(user)).to.include(why);
      }
    },

    async 'a check whose every criterion needs a score'() {
      const user = userWith({ duration: '200ms', after: 'echo MOSS metric map=0.9', expect: ['map >= 0.5'] });
      expect(await user.moss(LOCALLY)).to.include({ code: 0 });
      expect(await refused(user)).to.include('can be judged on a live service');
    },
  });
});
