import { execFileSync } from 'node:child_process';
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { parseCheck } from '../../host/check/definition/check.ts';
import { Timeline } from '../../host/check/judge/series/series.ts';
import { compareResults } from '../../host/check/same/compare.ts';
import { hasRunEnough } from '../../host/check/same/pace.ts';
import { readResults } from '../../host/check/same/results.ts';
import { FRAME } from '../../shared/parsers/format.ts';
import { createParser } from '../../shared/parsers/parser.ts';
import { together } from '../support/checks.ts';
import { goalUser, shell } from '../support/goal.ts';
import { call } from '../support/model.ts';
import { scratch, writeFiles } from '../support/scratch.ts';

const range = (count) => Array.from({ length: count }, (_, index) => index);
const frames = (ids, x = (id) => 100 + id) =>
  ids.map((id) => `MOSS frame id=${id} x=${x(id)} latency=${Math.random()}`);

/** Each run is its lines, or `{ lines, files, isOver, firstMs, everyMs }`. */
function compare(same, runs, given = {}) {
  const check = parseCheck({ run: 'x', expect: ['fps >= 30 for 1s'], same }, '.');
  const [now, before] = runs.map((run) => {
    const {
      lines = [],
      files = {},
      isOver = false,
      firstMs = 0,
      everyMs = 10,
    } = Array.isArray(run) ? { lines: run } : run;
    const log = [...lines, 'the last line'].map((text) =>
      text.startsWith(' ') ? text : `     0.100 workload ${text}`,
    );
    const dir = scratch({ log: log.join('\n'), ...files });
    const captures = Object.keys(files).map((name) => ({ name, path: join(dir, name) }));
    const printed = {
      check,
      logFile: join(dir, 'log'),
      timeline: new Timeline(),
      captures,
      untilMs: isOver ? Infinity : 1000,
    };
    const times = lines
      .filter((line) => line.startsWith('MOSS frame'))
      .map((_, index) => firstMs + index * everyMs);
    return {
      ...readResults(check.same, printed),
      isOver,
      pace: { frames: times.length, times, isOwn: true },
    };
  });
  return compareResults(check.same, now, before, { startMs: 0, neededFrames: 30, hasRunOn: false, ...given });
}

describe('same:', () => {
  const [BY_ID, BEFORE] = [{ by: 'id' }, frames(range(45))];
  const verdictOf = (...given) => compare(...given).verdict;

  it('passes equal results whatever their timings, order and unfinished last frames', () => {
    const { verdict, same } = compare(BY_ID, [frames([1, 0, ...range(38).slice(2), 39]), BEFORE]);
    expect({ verdict, same }).to.deep.equal({
      verdict: 'pass',
      same: { compared: 39, of: 39, differing: 0 },
    });
  });

  it('fails one changed value, and one skipped frame, and names it', () => {
    const changed = compare(BY_ID, [frames(range(40), (id) => (id === 39 ? 0 : 100 + id)), BEFORE]);
    expect(changed).to.deep.include({ verdict: 'fail', same: { compared: 40, of: 40, differing: 1 } });
    expect(changed.reason).to.include('id=39: x is 0, and was 139');
    const skipped = compare(BY_ID, [frames(range(40).filter((id) => id !== 20)), BEFORE]);
    expect(skipped.reason).to.include('id=20: it is missing');
  });

  it('allows numbers what `within` says, and long whole numbers nothing', () => {
    const runs = [frames(range(40), (id) => (100 + id) * 1.009), BEFORE];
    const verdicts = [undefined, '1%', '0.5%', '2', '1'].map((within) =>
      verdictOf({ by: 'id', within }, runs),
    );
    expect(verdicts).to.deep.equal(['fail', 'pass', 'fail', 'pass', 'fail']);
    const hashes = ['1', '2'].map((end) => frames(range(40), () => `1234567890123456789${end}`));
    expect(verdictOf({ within: '1%' }, hashes)).to.equal('fail');
  });

  it('compares JSON lines to any depth, but for `except`', () => {
    const run = (boxes) =>
      range(9).map((id) => JSON.stringify({ id, boxes, stamp: { time: Math.random() } }));
    const same = { by: 'id', except: ['time'] };
    expect(verdictOf(same, [run([{ x: 1 }]), run([{ x: 1 }])])).to.equal('pass');
    expect(verdictOf(same, [run([{ x: 1 }, { x: 2 }]), run([{ x: 1 }])])).to.equal('fail');
    expect(verdictOf(BY_ID, [run([]), run([])])).to.equal('fail');
  });

  it('wants every line and file of a workload that runs to its end', () => {
    const before = { 'a.csv': 'x,y\n1,2.0\n3,4\n', 'b.bin': '\0one', 'c.json': '{\n"n": 1}' };
    const changes = [
      { 'a.csv': 'x,y\r\n1,2\r\n3,4' },
      { 'a.csv': 'x,y\n1,2\n' },
      { 'b.bin': '\0two' },
      { 'c.json': '{"n":2}' },
    ];
    const verdicts = changes.map((change) =>
      verdictOf(
        { files: ['*.*'] },
        [{ ...before, ...change }, before].map((files) => ({ files, isOver: true })),
      ),
    );
    expect(verdicts).to.deep.equal(['pass', 'fail', 'fail', 'fail']);
  });

  it('proves nothing from too little', () => {
    const trimmed = '     0.100 moss     9 bytes of output were trimmed here.';
    const doubts = [
      [BY_ID, [frames(range(40).map((id) => id + 1000)), BEFORE], 'Too little in common'],
      [BY_ID, [frames(range(40)), frames(range(21))], 'reached 52% of the frames'],
      [BY_ID, [frames(range(40)).toSpliced(9, 0, trimmed), BEFORE], 'Some results were lost'],
      [{ metrics: ['area'] }, [BEFORE, BEFORE], 'no "area"'],
      [{ by: 'frame' }, [BEFORE, BEFORE], 'has "frame"'],
      [{ by: 'id', except: ['x'] }, [BEFORE, BEFORE], 'no results'],
      [
        BY_ID,
        [
          { lines: BEFORE, firstMs: 4000 },
          { lines: BEFORE, everyMs: 100 },
        ],
        'done beforehand',
      ],
    ];
    for (const [same, runs, words] of doubts) {
      const { verdict, reason } = compare(same, runs, { startMs: runs[0].firstMs ?? 0 });
      expect(verdict, words).to.equal('inconclusive');
      expect(reason).to.include(words);
    }
    expect(verdictOf(BY_ID, [frames(range(900)), BEFORE], { hasRunOn: true })).to.equal('pass');
  });

  it('lets a slow baseline run past ten intervals only while that can lead to a verdict', () => {
    const mayStop = (intervals, done) => hasRunEnough(intervals, done, { timed: 900, needed: 60 });
    expect({
      early: mayStop(9, 60),
      enough: mayStop(10, 60),
      tooFew: mayStop(10, 30),
      hopeless: mayStop(10, 5),
    }).to.deep.equal({ early: false, enough: true, tooFew: false, hopeless: true });
  });

  it('counts a frame once, however its id is spelt', () => {
    const parse = createParser({ frameId: 'id' });
    const readings = frames(['1', '01', '1.0', '2', '1']).flatMap((line) => parse(line));
    expect(readings.filter(({ metric }) => metric === FRAME)).to.have.length(2);
  });

  describe('in a run', function () {
    this.timeout(120_000);
    const check = (...lines) => ['deploy: app', 'run: sh main.sh', ...lines].join('\n');
    const FILES = {
      'app/main.sh': 'echo "{\\"n\\": $((MOSS_SEED % 1000))}" >> out.jsonl\necho MOSS metric map=0.123456\n',
      'app/out.jsonl': '{"n": "left over"}\n',
      'same.yaml': check('expect: [map >= 0.1]', 'same: { files: [out.jsonl] }'),
      'map.yaml': check('expect: [map >= baseline within 1%, map <= baseline]'),
    };

    together({
      async 'holds a check against a stored run and a revision, and says when there is neither'() {
        const user = await goalUser([], FILES);
        const run = (...flags) => user.json(['check', ...flags, '--device', 'local']);
        const git = (...words) =>
          execFileSync('git', ['-c', 'user.name=a', '-c', 'user.email=a@b', ...words], {
            cwd: user.workspace,
          });
        expect((await user.moss(['check', 'map.yaml', '--device', 'local'])).code).to.equal(2);
        const alone = await run('same.yaml');
        expect(alone.value).to.include({ verdict: 'pass', same: null });
        expect(alone.value.reason).to.include('not compared');
        const again = await run('same.yaml', '--baseline', alone.value.runId);
        expect(again.value).to.deep.include({ verdict: 'pass', same: { compared: 1, of: 1, differing: 0 } });

        for (const words of [
          ['init', '-q'],
          ['add', 'app'],
          ['commit', '-qm', 'first'],
        ])
          git(...words);
        writeFiles(user.workspace, { 'app/main.sh': 'touch out.jsonl\necho MOSS metric map=0.123456\n' });
        const stale = await run('same.yaml', '--baseline', 'HEAD');
        expect(stale.code, stale.all).to.equal(1);
        expect(stale.value.reason).to.include('out.jsonl');
        expect((await user.json(['runs', 'verify', 'latest'])).value.problems).to.deep.equal([]);
      },

      async 'passes a very large gain, and shows the reviewer no means of results'() {
        const user = await goalUser([shell('sed -i s/400/1/ app/main.cjs')], {
          'app/main.cjs':
            'let id = 0; setInterval(() => console.log(`MOSS frame id=${++id} x=${id * 3} latency=1`), 400);',
          'gain.yaml':
            'deploy: app\nbuild: test -f main.cjs\nrun: node main.cjs\nduration: 500ms\nsame: { by: id, metrics: [x] }\nexpect: [fps.count >= 18]',
        });
        const { code, all, value } = await user.goal(
          '--check',
          'gain.yaml',
          '--device',
          'local',
          '--max-repairs',
          '0',
        );
        expect(code, all).to.equal(0);
        expect(value.same.compared).to.be.within(16, value.same.of - 1);
        expect(value.figures.map(({ metric }) => metric))
          .to.include('x')
          .and.not.include('id');
        expect(user.sent()).to.include('builds there with `test -f main.cjs`');
        const reviewed = user.model.review.requests[0].messages.at(-1).content;
        expect(reviewed)
          .to.match(/^latency .* → /m)
          .and.not.match(/^(x|id) .* → /m);
        expect((await user.json(['runs', 'verify', 'latest'])).value.problems).to.deep.equal([]);
      },

      async 'tells the model what was compared and why it failed, and says once what was put aside'() {
        const user = await goalUser(
          [
            shell('sed -i s/1000/1000+1/ app/main.sh'),
            'Done.',
            shell('sed -i s/+1/+0/ app/main.sh'),
            call('device_measure', {}),
          ],
          FILES,
        );
        const { code, all } = await user.goal('--check', 'same.yaml', '--device', 'local', '--no-review');
        expect(code, all).to.equal(0);
        const kept = user
          .entries()
          .filter(({ type, text }) => type === 'notice' && text.startsWith('Kept what'));
        expect(kept).to.have.length(1);
        expect(user.sent())
          .to.include('same results: 1 of 1 compared, 0 differing')
          .and.match(/attempt 1, FAIL: map = [\d.]+ Results differ/);
      },

      async 'scores a baseline with `after:`, though it was stopped once it had caught up'() {
        const user = await goalUser([], {
          'app/main.sh': 'for id in $(seq 900); do echo MOSS frame id=$id x=7; sleep 0.05; done',
          'after.yaml': check(
            'after: echo MOSS metric map=0.5',
            'same: { by: id }',
            'expect: [fps.mean > 1 for 2s, map >= baseline]',
          ),
        });
        const { code, all } = await user.goal(
          '--check',
          'after.yaml',
          '--device',
          'local',
          '--max-repairs',
          '0',
        );
        expect(code, all).to.equal(0);
      },

      async "holds a goal's figures against the untouched build's, across a resume"() {
        const lower = (from, to) => shell(`sed -i s/${from}/${to}/ app/main.sh`);
        const user = await goalUser([lower('0.123456', '0.11'), 'Done.', lower('0.11', '0.123')], FILES);
        const first = await user.goal('--check', 'map.yaml', '--device', 'local', '--max-repairs', '0');
        expect(first.value.reason).to.include('must be at least 0.12222144');
        expect(user.sent()).to.include('This build is the baseline');
        const resumed = await user.json(['goal', '--resume', first.value.runId, '--max-repairs', '1']);
        expect(resumed.code, resumed.all).to.equal(0);
        expect((await user.json(['runs', 'verify', 'latest'])).value.problems).to.deep.equal([]);
        const folder = user.entries().findLast(({ type }) => type === 'measurement_judged').folder;
        appendFileSync(
          join(user.workspace, '.moss/runs', first.value.runId, folder, 'baseline/samples.jsonl'),
          '\n',
        );
        expect((await user.json(['runs', 'verify', 'latest'])).value.intact).to.equal(false);
      },
    });
  });
});
