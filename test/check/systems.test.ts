import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { evidenceOf, LOCALLY, together, userWith } from '../support/checks.ts';

/** A shell is cheap to start, and these tests judge values, not rates. */
const says = (line: string) => `while true; do echo '${line}'; sleep 0.05; done`;

async function check(keys: object, files: object = {}) {
  const user = userWith({ run: undefined, ...keys }, files);
  const { code, stdout, all } = await user.moss([...LOCALLY, '--json']);
  const record = JSON.parse(stdout);
  return {
    user,
    code,
    all,
    record,
    reasons: [...new Set(record.criteria.map(({ reason }) => reason))].join('\n'),
  };
}

describe('a check of a whole system', () => {
  together({
    async 'gives each process and probe its series, its memory, its parser and its name in the log'() {
      const { user, code, all, record } = await check(
        {
          before: 'echo reset > state',
          processes: {
            camera: `cat state; ${says('MOSS frame queue=1')}`,
            detector: { run: `sleep 0.3; ${says('took 7 ms')}`, metrics: { latency: 'took (\\d+) ms' } },
            planner: 'node big.js',
          },
          ready: 'test -e up',
          probe: [
            { run: `test -e up; ${says('heard 3')}`, metrics: { heard: 'heard (\\d+)' }, parser: 'ros2-hz' },
            { run: says('heard 4'), metrics: { heard: 'heard (\\d+)' }, parser: 'ros2-hz', name: 'far' },
          ],
          // The planner prints one as it is stopped.
          forbid: ['Traceback'],
          expect: [
            'latency[detector] == 7 for 2s',
            'queue[camera] == 1',
            'heard[probe1] == 3',
            'heard[far] == 4',
            // A process that starts late is missing from the first readings.
            'job_rss[planner].max > 100MB',
            'job_rss[camera] < 50MB',
            'job_rss.max > 100MB',
          ],
        },
        {
          'big.js': `process.on('SIGINT', () => { console.error('Traceback'); process.exit(1); });
            globalThis.held = Buffer.alloc(2 ** 27, 1); require('fs').writeFileSync('up', ''); setInterval(() => {}, 1e3);`,
        },
      );
      expect(code, all).to.equal(0);
      expect(record.criteria.map(({ source }) => source).join()).to.equal(
        'workload,workload,probe,probe,board,board,board',
      );
      const log = evidenceOf(user).text('output.log');
      for (const line of [/camera +reset/, /detector +took 7 ms/, /far +heard 4/, /planner +Traceback/])
        expect(log).to.match(line);
      expect(await user.moss(['runs', 'verify'])).to.include({ code: 0 });
    },
    async 'fails when one process ends early, even with status 0, and shows what that one printed'() {
      const processes = { camera: says('MOSS metric q=1'), planner: 'echo no map; sleep 0.3' };
      const { code, all } = await userWith({ run: undefined, processes, expect: 'q < 2 for 20s' }).moss(
        LOCALLY,
      );
      expect(code).to.equal(1);
      expect(all)
        .to.contain('The process planner exited with status 0')
        .and.match(/planner last printed:\s+no map/);
      expect(all).not.to.contain('camera last printed');
    },
    async 'waits for all processes of a check without a duration, and judges the worst'() {
      const processes = { a: 'echo MOSS metric q=1', b: 'sleep 0.3; printf "MOSS metric q=5"' };
      const { code, reasons } = await check({ processes, expect: 'q < 2' });
      expect(code).to.equal(1);
      expect(reasons).to.contain('q[b] was 5');
    },
    async 'does not let a healthy process stand in for one whose parser read nothing'() {
      const processes = { a: says('MOSS metric latency=1'), b: { run: 'sleep 60', parser: 'ultralytics' } };
      const { code, reasons } = await check({ processes, startup: '4s', expect: 'latency < 2 for 1s' });
      expect(code).to.equal(9);
      expect(reasons).to.contain('first sample from b');
    },
    async 'lets after: run, whatever a launch prints as it is stopped'() {
      const died = '[ERROR] [det-1]: process has died [pid 7, exit code 1, cmd det].';
      const { code, all } = await check({
        run: `trap 'echo Traceback; echo "${died}"; exit 1' INT; ${says('MOSS metric latency=1')}`,
        forbid: ['Traceback'],
        metrics: { q: 'q=(\\d+)' },
        after: `sleep 1; echo '{"map": 0.9}' > r.json`,
        results: { file: 'r.json', metrics: { map: 'map' } },
        expect: ['latency < 2 for 1s', 'map > 0.5'],
      });
      expect(code, all).to.equal(0);
    },
    async 'does not hold against a finished workload what its probe prints as it is stopped'() {
      const probe = {
        run: `trap 'echo Traceback; exit 1' INT; touch up; ${says('MOSS metric q=1')}`,
        parser: 'moss',
      };
      const { user, code, all } = await check({
        run: 'until test -e up; do sleep 0.05; done; sleep 2',
        probe,
        forbid: 'Traceback',
        expect: 'q < 2',
      });
      expect(code, all).to.equal(0);
      expect(evidenceOf(user).text('output.log')).to.contain('Traceback');
    },
    async "does not take the workload's word for a figure that after: could not give"() {
      const keys = { run: 'echo MOSS metric map=1', after: 'echo MOSS metric map=nan', expect: 'map > 0.5' };
      const { code, reasons } = await check(keys);
      expect(code, reasons).to.equal(9);
      expect(reasons).to.contain('not plain numbers');
    },
    async 'fails a forbidden line, also deep inside one that is never finished'() {
      const run = `printf '%9000s out of memory %9000s' a b >&2; ${says('MOSS metric q=1')}`;
      const { code, reasons } = await check({ run, forbid: ['out of memory'], expect: 'q < 2 for 20s' });
      expect(code).to.equal(1);
      expect(reasons).to.contain("forbid: 'out of memory'");
    },
    async 'fails the last words of a process that hangs in mid-line, where the pattern needs their end'() {
      const processes = { a: says('MOSS metric q=1'), b: 'printf "CUDA error"; touch up; sleep 60' };
      const keys = { processes, ready: 'test -e up', forbid: ['\\berror\\b'], expect: 'q < 2 for 2s' };
      const { code, reasons } = await check(keys);
      expect(code).to.equal(1);
      expect(reasons).to.contain('The process b printed a line that is forbidden');
    },
    async 'does not pass on the figures of a probe that crashed, however short its silence'() {
      const probe = [
        { name: 'well', run: `echo MOSS metric q=1; touch up; ${says('MOSS metric q=1')}` },
        {
          name: 'crashed',
          run: 'until test -e up; do sleep 0.05; done; echo MOSS metric q=1; sleep 0.2; echo MOSS metric q=1; exit 3',
        },
      ];
      const keys = { run: 'sleep 60', probe, maxGap: '9s', expect: ['q[crashed] < 2 for 4s', 'q[well] < 2'] };
      const { record, reasons } = await check(keys);
      expect(record.criteria.map(({ result }) => result).join(), reasons).to.equal('inconclusive,pass');
      expect(reasons).to.contain('The probe crashed exited with status 3 before the interval was over.');
    },
    async 'never passes when ready never comes'() {
      const ready = 'echo no master; false';
      const user = userWith({ run: says('MOSS metric q=1'), ready, startup: '4s', expect: 'q < 2 for 1s' });
      const { code, all } = await user.moss(LOCALLY);
      expect(code).to.equal(9);
      expect(all)
        .to.contain('The ready command did not pass within 4')
        .and.match(/last printed:\s+no master/);
      const ended = await check({ run: 'echo MOSS metric q=1', ready: 'false', expect: 'q < 2' });
      expect(ended.code).to.equal(9);
      expect(ended.reasons).to.contain('before the ready command had passed');
    },
    async 'does not start the workload when a line of before fails'() {
      const before = 'echo no camera\nfalse\ntrue';
      const { code, all } = await userWith({ before, run: 'echo MOSS metric q=1', expect: 'q < 2' }).moss(
        LOCALLY,
      );
      expect(code).to.equal(9);
      expect(all)
        .to.contain('The before command exited with status 1. Line 2')
        .and.match(/last printed:\s+no camera/);
    },
  });
});

describe('results beside speed', () => {
  const results = { file: 'score.json', metrics: { map: 'metrics.mAP50' } };
  const score = (value: number) => JSON.stringify({ metrics: { mAP50: value } });

  together({
    async 'takes a score from after and from its file, whatever the workload says of itself'() {
      const { user, code, all, record } = await check({
        run: `trap 'touch stopped; exit' INT; ${says('MOSS frame latency=9 map=0.99 iou=0.99')}`,
        after: `test -e stopped; echo '${score(0.4)}' > score.json; echo MOSS metric iou=0.2 latency=1; printf 'MOSS metric iou=0.4'`,
        results,
        expect: ['latency < 5 for 1s', 'map >= 0.6', 'iou.mean == 0.3'],
      });
      expect(code, all).to.equal(1);
      expect(
        record.criteria.map(({ source, observed, result }) => `${source} ${observed} ${result}`),
      ).to.deep.equal(['workload 9 fail', 'results 0.4 fail', 'after 0.3 pass']);
      expect(await user.moss(['runs', 'verify'])).to.include({ code: 0 });
    },
    async 'needs no sample from a workload that is judged only by its score'() {
      const { code, all } = await check({
        run: 'sleep 60',
        after: 'echo MOSS metric map=0.7',
        expect: 'map > 0.6 for 500ms',
      });
      expect(code, all).to.equal(0);
    },
    async 'never counts a file from before the run'() {
      const keys = { run: 'touch score.json', results, expect: 'map >= 0.6' };
      const { code, reasons } = await check(keys, { 'score.json': score(0.9) });
      expect(code).to.equal(9);
      expect(reasons).to.equal(
        'The result file score.json is from before this run, which did not write it again.',
      );
    },
    async 'counts a file written again with the same figures, and puts back one that was only touched'() {
      const run = `touch score.json; test -e ~/ran || echo '${score(0.9)}' > score.json; touch ~/ran`;
      const user = userWith({ deploy: undefined, run, results, expect: 'map >= 0.6' });
      const file = join(user.workspace, 'score.json');
      writeFileSync(file, `${score(0.9)}\n`);
      expect(await user.moss(LOCALLY)).to.include({ code: 0 });
      expect(await user.moss(LOCALLY)).to.include({ code: 9 });
      expect(readFileSync(file, 'utf8')).to.equal(`${score(0.9)}\n`);
      expect(readdirSync(user.workspace).join()).not.to.contain('earlier');
    },
    async 'does not let the workload score itself where after prints no score'() {
      const { code, record, reasons } = await check({
        run: 'echo MOSS metric map=0.99 queue=1 latency=2',
        metrics: { queue: 'queue=(\\S+)' },
        after: 'echo "mAP: 0.2"; echo MOSS metric iou=1',
        expect: ['map > 0.6', 'queue < 2', 'latency < 5'],
      });
      expect(code).to.equal(9);
      expect(record.criteria.map(({ result }) => result).join()).to.equal('inconclusive,pass,pass');
      expect(reasons)
        .to.contain('The after command gave no sample of map')
        .and.contain('only with a pattern');
    },
    async 'never scores what an earlier run left on local, where nothing is deployed'() {
      const run = 'test -e ~/ran || echo MOSS metric map=1 > pred; touch ~/ran';
      const { user, code } = await check({ deploy: undefined, run, after: 'cat pred', expect: 'map > 0.6' });
      expect(code).to.equal(0);
      expect(await user.moss(LOCALLY)).to.include({ code: 1 });
    },
    async 'never scores what an earlier run of the same build left'() {
      const run = 'test -e ~/ran || echo MOSS metric map=1 > pred; touch ~/ran';
      const { user, code } = await check({ run, after: 'cat pred', expect: 'map > 0.6' });
      expect(code).to.equal(0);
      expect(await user.moss(LOCALLY)).to.include({ code: 1 });
    },
    async 'masks a secret in any of the new commands'() {
      const secret = 'hf_Zq81kXw7Lm20PvTt5RbN3cYd';
      const prints = (end: string) => `API_TOKEN=${secret}${end}; echo $API_TOKEN`;
      const { user, all, code } = await check({
        before: prints('a'),
        processes: { one: `${prints('b')}; ${says('MOSS metric q=1')}` },
        ready: prints('c'),
        after: prints('d'),
        expect: 'job_rss > 0 for 300ms',
      });
      expect(code, all).to.equal(0);
      const { text } = evidenceOf(user);
      expect(text('output.log')).to.match(/before [^]* after /);
      expect(all + text('output.log') + text('measurement.json')).not.to.contain(secret);
    },
    async 'names a missing key, also one that no criterion reads'() {
      const run = `echo MOSS metric q=1; echo '{"metrics":{"mAP":1}}' > score.json`;
      const { code, reasons } = await check({ run, results, expect: 'q < 2' });
      expect(code).to.equal(9);
      expect(reasons).to.contain('there is no key "mAP50"').and.contain('There are: mAP.');
    },
    async 'fails when after fails, whatever it printed first'() {
      const { code, reasons } = await check({
        run: 'true',
        after: 'echo MOSS metric map=1; false | cat',
        expect: 'map > 0.6',
      });
      expect(code).to.equal(1);
      expect(reasons).to.contain('The after command exited with status 1');
    },
  });
});
