import { expect } from 'chai';
import { together, LOCALLY, userWith } from '../support/checks.ts';
import { goalUser } from '../support/goal.ts';
import { newUser } from '../support/moss.ts';
import { needs } from '../support/programs.ts';
import { writeFiles } from '../support/scratch.ts';

const CAMERA = '#include <stdio.h>\nint main(void) { puts("MOSS metric q=1"); }\n';

async function breakAfterPassing(build: string) {
  const files = { 'cam.c': CAMERA, Makefile: 'cam: cam.c\n\tgcc -o cam cam.c\n' };
  const user = userWith({ build, run: './cam', expect: ['q < 2'] }, files);
  expect(await user.moss(LOCALLY)).to.include({ code: 0 });
  writeFiles(user.workspace, { 'app/cam.c': `${CAMERA}not C` });
  for (const attempt of ['first', 'second']) {
    const { code, all } = await user.moss(LOCALLY);
    expect(code, attempt).to.equal(1);
    expect(all).to.contain('Line 1 failed').and.contain('error:');
  }
  const unbuilt = { deploy: 'app', run: './cam', expect: ['q < 2'] };
  writeFiles(user.workspace, { 'check.yaml': JSON.stringify(unbuilt) });
  expect(await user.moss(LOCALLY), 'without a build').to.include({ code: 1 });
}

const measure = (run: string, criterion: string) =>
  newUser().moss(['check', '--device', 'local', '--run', run, '--expect', criterion]);

async function failedDeploy(...flags: string[]) {
  const { code, all } = await newUser({ 'app/a': 'a' }).moss(['device', 'deploy', 'local', 'app', ...flags]);
  expect(code, all).to.not.equal(0);
  return all;
}

describe('a failure that a shell would hide', () => {
  before(function () {
    needs(this, 'gcc');
    needs(this, 'make');
  });

  together({
    'fails a build of two lines, and the old binary is not run': () =>
      breakAfterPassing('gcc -o cam cam.c\nchmod +x cam\n'),
    'fails a build that is piped to tee': () => breakAfterPassing('make 2>&1 | tee build.log'),
    async 'fails a workload that is piped to tee'() {
      const { code, all } = await measure('(echo MOSS metric q=1; exit 139) | tee log', 'q < 2');
      expect(code).to.equal(1);
      expect(all).to.contain('139').and.contain('Line 1 failed');
    },
    async 'fails a timed workload whose background job dies, and passes one that is only stopped'() {
      const printer = 'while true; do echo MOSS metric q=1; sleep 0.1; done | cat';
      expect(await measure(`false &\n${printer}`, 'q < 2 for 2s')).to.include({ code: 1 });
      expect(await measure(`sleep 60 &\n${printer}`, 'q < 2 for 2s')).to.include({ code: 0 });
    },
    async 'fails an acceptance and a holdout'() {
      for (const flags of [
        ['--accept', 'false | tail\ntrue'],
        ['--accept', 'true', '--holdout', 'false; true'],
      ]) {
        const user = await goalUser([]);
        expect((await user.goal(...flags)).value.verdict, flags.join(' ')).to.equal('fail');
      }
    },
    async 'fails a start command'() {
      expect(await failedDeploy('--start', 'sh -c "exit 3" &')).to.contain('Line 1 failed');
    },
    async 'fails a health command, and names the line though the last attempt was cut short'() {
      const health = '[ ! -e ~/tried ] || sleep 60; touch ~/tried; false | cat';
      expect(await failedDeploy('--health', health, '--health-timeout', '5s'))
        .to.contain('did not end in time, and the one before exited with status 1')
        .and.contain('Line 1 failed');
    },
    async 'stays hidden in device exec, as over ssh'() {
      const ran = await newUser().moss(['device', 'exec', 'local', '--', 'false | cat; false; echo on']);
      expect(ran).to.include({ code: 0, stdout: 'on\n' });
    },
  });
});
