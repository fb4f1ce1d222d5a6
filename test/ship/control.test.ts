import { expect } from 'chai';
import { LOCALLY, together, userWith } from '../support/checks.ts';
import { writeFiles } from '../support/scratch.ts';

const publish = (topic: string, level = '1') =>
  `while :; do echo MOSS metric level=${level} >> ~/${topic}; sleep 0.03; done`;
const CHECK = { run: 'sh main.sh', expect: ['level > 0 for 400ms'], maxGap: '10s', grace: '100ms' };

/** Gives a function that checks a workload beside an app which publishes `~/old`, and shares no command with it. */
async function besideAnApp() {
  const user = userWith(CHECK, { 'old.sh': publish('old') });
  const start = ['--name', 'old', '--start', 'sh old.sh &', '--health', 'test -s ~/old'];
  const deployed = await user.moss(['device', 'deploy', 'local', 'app', ...start]);
  expect(deployed.code, deployed.all).to.equal(0);
  return async (workload: string, keys: object) => {
    writeFiles(user.workspace, {
      'app/main.sh': workload,
      'check.yaml': JSON.stringify({ deploy: 'app', ...CHECK, ...keys }),
    });
    const { code, value } = await user.json(LOCALLY);
    return `${code} ${value.reason}`;
  };
}

describe('a probe beside another app', () => {
  const OVERHEARD = /^9 .*gives level without the workload.*moss device stop local old/;
  together({
    async 'passes no build on what that app publishes, unless it is ambient'() {
      const check = await besideAnApp();
      const run = 'tail -s 0.02 -n 0 -f ~/old';
      expect(await check('sleep 60', { probe: run })).to.match(OVERHEARD);
      expect(await check('sleep 0.3', { probe: 'tail -n 1 ~/old', expect: ['level > 0'] })).to.match(
        OVERHEARD,
      );
      expect(await check('sleep 60', { probe: { run, ambient: true } })).to.match(/^0 /);
    },

    async 'passes none either where the first control hears nothing, and the agent stands still during the second'() {
      const check = await besideAnApp();
      // Its slow start beside the workload earns it a long second control.
      const probe = `until test -e ~/begun; do sleep 0.05; done
        if test -e ~/tried; then kill -STOP $PPID; sleep 3; kill -CONT $PPID; else sleep 1; touch ~/tried; fi
        tail -s 0.02 -n 0 -f ~/old`;
      expect(await check('touch ~/begun; sleep 60', { probe })).to.match(OVERHEARD);
    },

    async "passes none where the second control's terminal is lost"() {
      const check = await besideAnApp();
      const terminal = `$(grep -ls "(script) . $PPID " /proc/[0-9]*/stat | cut -d/ -f3)`;
      const probe = `until test -e ~/begun; do sleep 0.05; done
        if test -e ~/tried; then kill -9 ${terminal} || true; sleep 60; else sleep 1; touch ~/tried; fi
        tail -s 0.02 -n 0 -f ~/old`;
      expect(await check('touch ~/begun; sleep 60', { probe })).to.match(/^9 .*output may be missing/);
    },

    async 'passes a healthy build, whatever old lines, zeros and files its probes find'() {
      const check = await besideAnApp();
      const probe = [
        'tail -s 0.02 -f ~/new',
        'while :; do tail -n 1 ~/new | grep -v =0.5 || echo MOSS metric level=0; sleep 0.03; done',
        { run: 'while :; do echo MOSS metric watts=3; sleep 0.03; done', name: 'meter', ambient: 'yes' },
      ];
      const keys = {
        probe,
        before: 'echo MOSS metric level=0.5 > ~/new',
        ready: 'grep -q =1 ~/new',
        expect: ['level[probe1] > 0 for 2s', 'level[probe2] > 0', 'watts[meter] < 5'],
      };
      expect(await check(publish('new', '$((n += 1))'), keys)).to.match(/^0 /);
    },
  });
});
