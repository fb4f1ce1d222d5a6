import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { entriesOf } from '../../host/ledger/events.ts';
import { findRun } from '../../host/ledger/store.ts';
import { LOCALLY, together, userWith } from '../support/checks.ts';
import { initRepository } from '../support/git.ts';
import { goalUser, write } from '../support/goal.ts';
import { call } from '../support/model.ts';
import { newUser } from '../support/moss.ts';
import { needs } from '../support/programs.ts';
import { scratch, writeFiles } from '../support/scratch.ts';
import { startSshd } from '../support/sshd.ts';

const costing = (ms) => `echo "MOSS frame latency=${ms}"\n`;
/** As make does, it leaves an output that is there and is newer than its source. */
const MAKE = 'mkdir -p out/bin; test out/bin/main.sh -nt src.sh || cp src.sh out/bin/main.sh';
const BUILT = { hostBuild: MAKE, deploy: ['out/bin', 'models'], run: 'cat models/m; sh bin/main.sh' };
const project = (check = {}, ms = 20) => ({
  'check.yaml': JSON.stringify({ ...BUILT, expect: ['latency < 25ms'], ...check }),
  '.gitignore': 'out\nmodels\n',
  'src.sh': costing(ms),
  'models/m': 'weights\n',
});

describe('hostBuild, and several deploy paths', () => {
  before(function () {
    needs(this, 'sshd', 'bwrap');
  });

  together({
    async 'builds once for all boards, sends each path by name, and tells each board who it is'() {
      const run = 'test "$MOSS_DEVICE-$MOSS_LABEL_CAM_ID" = "$(cat "$MOSS_DEVICE.txt")"; sh bin/main.sh';
      const hostBuild = `${MAKE}; echo "$MOSS_DEVICE" >> builds`;
      const check = { hostBuild, deploy: ['out/bin', 'ids/a.txt', 'ids/b.txt'], run };
      const user = newUser({ ...project(check), 'ids/a.txt': 'a-1', 'ids/b.txt': 'b-2' });
      const boards = await Promise.all([startSshd(), startSshd()]);
      try {
        boards[0].addTo(user, 'a', { labels: { 'cam-id': '1' } });
        boards[1].addTo(user, 'b', { labels: { 'cam-id': '2' } });
        const { code, all } = await user.moss(['check', 'check.yaml', '--all']);
        expect(code, all).to.equal(0);
        expect(readFileSync(join(user.workspace, 'builds'), 'utf8')).to.equal('a,b\n');
      } finally {
        await Promise.all(boards.map((board) => board.stop()));
      }
    },

    async 'names what it made by its digest, and fails without measuring an older output'() {
      const user = newUser(project());
      const digest = () => entriesOf(findRun(user.workspace).entries, 'measurement_judged')[0]?.digest;
      expect((await user.moss(LOCALLY)).code).to.equal(0);
      const first = digest();
      writeFiles(user.workspace, { 'src.sh': costing(30) });
      expect((await user.json(LOCALLY)).value.criteria[0]).to.include({ result: 'fail', observed: 30 });
      expect(digest()).not.to.equal(first);
      writeFiles(user.workspace, project({ hostBuild: 'echo "no such header"; false | cat\necho done' }));
      const { code, all } = await user.moss(LOCALLY);
      expect(code).to.equal(1);
      expect(all).to.contain('hostBuild failed with status 1').and.contain('no such header');
      expect(digest()).to.equal(undefined);
    },

    async "builds a revision from its own sources, and lends it none of today's outputs"() {
      const user = newUser(project({ expect: ['latency < 1s'] }));
      initRepository(user.workspace);
      writeFiles(user.workspace, { 'src.sh': costing(30), 'out/bin/main.sh': costing(30) });
      const { value, all } = await user.json([...LOCALLY, '--baseline', 'main']);
      expect(value.comparison[0], all).to.include({ baseline: 20, observed: 30, result: 'worse' });
    },

    async "runs a goal's build in the sandbox, and hands a failure to the model"() {
      const outside = join(scratch(), 'escaped');
      const steps = [write('make.sh', 'echo "missing semicolon"; exit 2'), 'Done.'];
      steps.push(write('make.sh', `touch ${outside}; ${MAKE}`), write('src.sh', costing(20)));
      const user = await goalUser(steps, { ...project({ hostBuild: 'sh make.sh' }, 30), 'make.sh': MAKE });
      const { value, all } = await user.goal(
        '--check',
        'check.yaml',
        '--device',
        'local',
        '--workspace-write',
      );
      expect(value.verdict, all).to.equal('pass');
      expect(user.sent()).to.contain('missing semicolon');
      expect(existsSync(outside)).to.equal(false);
      const [untouched] = entriesOf(findRun(user.workspace).entries, 'measurement_judged');
      expect(untouched.criteria[0].observed).to.equal(30);
    },

    async "puts a model's own hostBuild to the host's rules"() {
      const own = { ...BUILT, hostBuild: 'touch made', expect: ['latency < 25ms'], device: 'local' };
      const user = await goalUser([call('device_measure', own)], project());
      await user.goal('--accept', 'true', '--device', 'local', '--deny', 'exec(touch *)');
      expect(user.sent()).to.contain('exec(touch *)');
      expect(existsSync(join(user.workspace, 'made'))).to.equal(false);
    },

    async 'hands an acceptance no measurement of a build whose source was edited since'() {
      const own = call('device_measure', { ...BUILT, expect: ['latency < 25ms'], device: 'local' });
      const statusAfter = async (...steps) => {
        const user = await goalUser(steps, project());
        const accept = ['--accept', 'grep -q figures "$MOSS_EVIDENCE"'];
        await user.goal(...accept, '--device', 'local', '--max-turns', '3');
        return entriesOf(findRun(user.workspace).entries, 'command_judged')[0].exitCode;
      };
      const statuses = [statusAfter(own), statusAfter(own, write('src.sh', costing(90)))];
      expect(await Promise.all(statuses)).to.eql([0, 1]);
    },

    async 'refuses two paths of one name, and says when a build made nothing'() {
      const twice = await newUser(project({ deploy: ['a/bin', 'b/bin'] })).moss(LOCALLY);
      expect([twice.code, twice.all.includes('both be deployed as "bin"')]).to.eql([2, true]);
      const idle = await newUser(project({ hostBuild: 'true' })).moss(LOCALLY);
      expect([idle.code, idle.all.includes('nothing to deploy at')]).to.eql([1, true]);
    },

    async 'names a CRLF script, and a $PATH that will not expand'() {
      const check = { run: 'node main.js & bash start.sh', env: { LD_LIBRARY_PATH: 'lib:$LD_LIBRARY_PATH' } };
      const files = { 'start.sh': 'cd .\r\nexit 1\r\n', 'main.js': '#!/usr/bin/env node\r\n' };
      const { all } = await userWith({ ...check, expect: ['fps > 1'] }, files).moss(LOCALLY);
      expect(all).to.contain('start.sh has Windows line ends').and.contain('not expand $LD_LIBRARY_PATH');
      expect(all).not.to.contain('main.js has');
    },
  });
});
