import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { evidenceOf, LOCALLY, ticker, together, userWith } from '../support/checks.ts';
import { needs } from '../support/programs.ts';
import { writeFiles } from '../support/scratch.ts';

const PYTHON = `
import itertools, time
start = time.monotonic()
for n in itertools.count(1):
    print("MOSS frame")
    time.sleep(max(0, start + n / 30 - time.monotonic()))
`;

const C = `
#include <stdio.h>
#include <time.h>
int main(void) {
  struct timespec due;
  clock_gettime(CLOCK_MONOTONIC, &due);
  for (;;) {
    printf("got frame\\n");
    due.tv_nsec += 33333333;
    if (due.tv_nsec >= 1000000000) due.tv_sec++, due.tv_nsec -= 1000000000;
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
  }
}`;

const GSTREAMER =
  'gst-launch-1.0 -v videotestsrc is-live=true ! video/x-raw,width=64,height=48,framerate=30/1 ! ' +
  'fpsdisplaysink video-sink=fakesink text-overlay=false sync=false';

/** The bound lets a process stand still for a second. Output that is held back, or counted twice or by half, breaks it. */
async function holds30(check, app = {}) {
  const patient = { startup: '2m', warmup: '500ms', maxGap: '3s' };
  const user = userWith({ ...patient, expect: 'fps.mean == 30 within 45% for 3s', ...check }, app);
  const { code, all } = await user.moss(LOCALLY);
  expect(code, all).to.equal(0);
}

describe('a check of a real program', () => {
  before(function () {
    needs(this, 'python3', 'gcc', 'gst-launch-1.0');
  });

  together({
    'measures Python that prints without flushing': () =>
      holds30({ run: 'python3 main.py' }, { 'main.py': PYTHON }),
    'builds C on the board, and measures its plain printf by an own pattern': () =>
      holds30({ build: 'gcc main.c -o main', run: './main', frame: '^got frame' }, { 'main.c': C }),
    'measures GStreamer': () => holds30({ run: GSTREAMER, parser: 'gstreamer' }),
  });
});

describe("a check's build, environment and probe", () => {
  together({
    async 'builds incrementally in a lasting folder that matches the workspace again'() {
      const build = '[ built -nt source ] || { sleep 0.02; cp source built; echo >> builds; }';
      const run = 'echo MOSS metric value=$(cat built) builds=$(wc -l < builds) extra=$(cat extra || echo 0)';
      const check = { build, run, expect: ['value > 0', 'builds > 0', 'extra >= 0'] };
      const user = userWith(check, { source: '1', extra: '7' });
      const figures = async (...flags) =>
        (await user.json([...LOCALLY, ...flags])).value.criteria.map(({ observed }) => observed);
      expect(await figures()).to.deep.equal([1, 1, 7]);
      rmSync(join(user.workspace, 'app/extra'));
      expect(await figures()).to.deep.equal([1, 1, 0]);
      writeFiles(user.workspace, { 'app/source': '2' });
      expect(await figures()).to.deep.equal([2, 2, 0]);
      expect(await figures('--clean')).to.deep.equal([2, 1, 0]);
    },

    async 'fails when the build does, shows its last lines, and runs nothing'() {
      const user = userWith({ build: 'echo "main.c:3: error" >&2; exit 2', expect: 'fps > 1 for 1s' });
      const { code, stdout } = await user.moss(LOCALLY);
      expect(code).to.equal(1);
      expect(stdout)
        .to.match(/FAIL +The build failed with status 2/)
        .and.to.include('main.c:3: error');
      expect(evidenceOf(user).text('output.log')).not.to.include('MOSS frame');
      expect(await user.moss(['runs', 'verify'])).to.include({ code: 0 });
    },

    async "bounds the build by its own time-out, and keeps it off the workload's clock"() {
      const stuck = userWith({ build: 'sleep 600', buildTimeout: '300ms', expect: 'fps > 1' });
      expect((await stuck.json(LOCALLY)).value).to.include({
        verdict: 'fail',
        reason: 'The build had not ended after 300ms (buildTimeout:).',
      });
      const slow = userWith({
        build: 'sleep 3',
        timeout: '2.5s',
        run: 'echo MOSS metric a=1',
        expect: 'a == 1',
      });
      expect(await slow.moss(LOCALLY)).to.include({ code: 0 });
      expect(evidenceOf(slow).measurement.ending.atMs).to.be.below(2500);
    },

    async 'gives env, source and the overlay to the workload and the probe, whose figures overrule'() {
      const user = userWith(
        {
          env: { A: 1 },
          source: 'setup.sh',
          build: 'echo "export C=$((B + 1))" > overlay.sh',
          overlay: 'overlay.sh',
          run: 'while :; do echo MOSS metric sum=100 own=$((A + B + C)); touch up; sleep 0.1; done',
          ready: 'test -e up',
          probe: { run: 'while :; do echo MOSS metric sum=$((A + B + C)); sleep 0.1; done' },
          expect: 'sum > 50 for 1s',
        },
        { 'setup.sh': 'export B=2' },
      );
      const { code, value } = await user.json(LOCALLY);
      expect(code).to.equal(1);
      expect(value.criteria[0]).to.include({ source: 'probe', observed: 6 });
      expect(evidenceOf(user).samples('own')).to.include(6);
    },

    async 'is inconclusive when the probe is silent, whatever the workload says'() {
      const probe = { run: 'echo no such topic', parser: 'ros2-hz' };
      const user = userWith({ probe, startup: '4s', expect: 'fps > 1 for 1s' }, { 'main.js': ticker() });
      const { code, stdout } = await user.moss(LOCALLY);
      expect(code).to.equal(9);
      expect(stdout).to.include('The probe gave no sample').and.to.include('no such topic');
    },
  });
});
