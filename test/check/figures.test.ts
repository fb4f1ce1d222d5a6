import { expect } from 'chai';
import { describeFigures } from '../../host/check/judge/figures-text.ts';
import { summarise } from '../../host/check/judge/figures.ts';
import { every, judgeLog, observe, sensors, trosLine } from '../support/logs.ts';

const HOLD = 'fps >= 30 for 20s';
const figuresOf = (...args: Parameters<typeof observe>) => summarise(observe(...args));
const named = (figures, metric) => figures.find((row) => row.metric === metric);
const frames = (to) => every(10, 1, to, (index) => `MOSS frame latency=${(index % 100) + 1} score=7`);

describe("a measurement's figures", () => {
  it('hold every metric, with or without a criterion, and agree with the judge', () => {
    const options = { board: sensors(22, { temp: () => 50 }) };
    const figures = figuresOf(['latency.p99 < 5 for 9950ms', 'fps > 1'], frames(22), options);
    expect(figures.map(({ metric }) => metric)).to.eql(['fps', 'latency', 'score', 'temp']);
    const latency = {
      min: 1,
      mean: 50.5,
      p50: 50,
      p99: 99,
      max: 100,
      unit: 'ms',
      series: null,
      partial: false,
    };
    expect(named(figures, 'latency')).to.include(latency);
    expect(named(figures, 'fps')).to.include({ min: 10, max: 10, over: 'windows' });
    expect(named(figures, 'temp')).to.include({ mean: 50, unit: '°C', source: 'board' });
  });

  it('are there, marked as partial, after a crash in the first window or in the warm-up', () => {
    for (const warmupMs of [0, 5000]) {
      const figures = figuresOf(HOLD, frames(1.6), {
        warmupMs,
        ending: { kind: 'exited', code: 1, atMs: 1500 },
      });
      expect(named(figures, 'fps')).to.include({ mean: 10, partial: true });
      expect(named(figures, 'latency')).to.include({ max: 6, partial: true });
    }
  });

  it("are there when the criterion's own metric never came", () => {
    const figures = figuresOf('depth > 1 for 5s', frames(22));
    expect(named(figures, 'score')).to.include({ mean: 7 });
  });

  it('cover the work that a program does before it prints its one result, as the judge does', () => {
    const board = sensors(6, { job_rss: (seconds) => (seconds < 3 ? 70 : 4) });
    const run = [['took < 9', 'job_rss.max < 5'], [[3200, 'MOSS metric took=3']]] as const;
    expect(judgeLog(...run, { board }).verdict).to.equal('fail');
    expect(named(figuresOf(...run, { board }), 'job_rss')).to.include({ max: 70, partial: false });
    const late = [run[0], [...run[1], [5000, 'MOSS metric took=3']]] as const;
    expect(judgeLog(...late, { board, warmupMs: 1 }).verdict).to.equal('pass');
  });

  it('keep series apart, and say where they are not of single frames', () => {
    const log = [...every(1, 1, 22, trosLine('a', 30)), ...every(1, 1, 22, trosLine('b', 12))];
    const figures = figuresOf(HOLD, log, { parser: 'tros' });
    const rates = figures.filter(({ metric }) => metric === 'fps');
    expect(rates.map(({ series, mean }) => `${series} ${mean}`)).to.eql(['a 30', 'b 12']);
    expect(describeFigures(figures).join('\n')).to.match(/fps\[b\] \| 12 .*not of single frames/);
  });

  it("give no extremes that a program's summary lacks", () => {
    const figures = figuresOf('latency.mean < 9', [[900, 'Average    latency    is: 5.250000 ms']], {
      parser: 'hrt-model-exec',
    });
    expect(named(figures, 'latency')).to.include({ mean: 5.25, p99: null, max: null, over: 'summary' });
  });
});

/** Readings of one process and its main thread, each a number or a function of the time in seconds. */
function job(readers, periodMs = 500) {
  const all = { cpu: 0, wait: 0, write: 0, blocked: 0, ...readers };
  return every(1000 / periodMs, 0, 30).flatMap(([timeMs]) => {
    const of = (key) => (typeof all[key] === 'function' ? all[key](timeMs / 1000) : all[key]);
    const metrics = [
      'process_cpu',
      'process_wait',
      'process_write',
      'thread_cpu',
      'thread_wait',
      'thread_blocked',
    ];
    return metrics
      .map((metric) => {
        const [kind, key] = metric.split('_');
        return {
          timeMs,
          source: 'board',
          metric,
          series: kind === 'thread' ? 'det/main' : 'det',
          value: of(key),
        };
      })
      .filter(({ value }) => value !== undefined);
  });
}

const SLOW = every(10, 1, 22);
const explained = (board, log = SLOW, criterion = HOLD) =>
  judgeLog(criterion, log, { board }).explanation.join(' ');
const CLAIMS = {
  saturated: /One thread was saturated/,
  starved: /starved/,
  waiting: /mostly waiting/,
  blocked: /Blocked/,
  sleeping: /leaves a sleep/,
  recurs: /recurs/,
  grows: /memory grew/,
};
const claimsIn = (text) => Object.keys(CLAIMS).filter((name) => CLAIMS[name].test(text));

/** 40 frames a second, and none for half a second from each of these times. */
const stalling = (...starts) =>
  every(40, 1, 22).filter(([ms]) => !starts.some((start) => ms > start * 1000 && ms < start * 1000 + 500));

describe('the explanation', () => {
  for (const [title, readers, claims, words] of [
    ['a saturated thread', { cpu: 98 }, ['saturated'], 'det/main (98% of a core)'],
    ['a starved job, which is not a waiting one', { cpu: 10, wait: 88 }, ['starved'], '88% of the time'],
    ['a job that sleeps', { cpu: 4, wait: 1 }, ['waiting', 'sleeping'], '4% of a core'],
    ['a wait for a disk', { cpu: 4, write: 31, blocked: 100 }, ['waiting', 'blocked'], 'det (31 MB/s)'],
    ['a wait that may be in a driver', { blocked: 100 }, ['waiting', 'blocked'], 'or in a driver'],
    ['no cause for a half-busy thread', { cpu: 60 }, [], 'No thread was saturated'],
  ] as const) {
    it(`names ${title}`, () => {
      const text = explained(job(readers));
      expect(claimsIn(text), text).to.eql(claims);
      expect(text).to.contain(words);
    });
  }

  it('claims no waiting where the kernel does not count waits for a core, or where brief children did the work', () => {
    expect(
      claimsIn(explained([...job({ cpu: 4, wait: undefined }), ...sensors(22, { job_cpu: () => 4 })])),
    ).to.eql([]);
    expect(claimsIn(explained([...job({ cpu: 4 }), ...sensors(22, { job_cpu: () => 90 })]))).to.eql([]);
    const crowded = sensors(22, { job_cpu: () => 21, cpu: () => 100 });
    expect(claimsIn(explained([...job({ cpu: 1 }), ...crowded]))).to.eql([]);
  });

  it('goes by the worst stretch, and says where the readings are much longer', () => {
    const log = [...every(40, 1, 11), ...every(10, 11, 12), ...every(40, 12, 22)];
    const cpu = (s) => (s > 11 && s <= 12 ? 99 : 5);
    expect(claimsIn(explained(job({ cpu }), log))).to.eql(['saturated']);
    expect(explained(job({ cpu: 99 }, 10_000), log)).to.contain('averages over the 10s around it');
  });

  it('finds a stall that recurs, in frames or in latency', () => {
    expect(explained([], stalling(2, 5, 8, 11, 14, 17, 20))).to.contain(
      'A stall recurs every 3s: 7 times, no frame came for about 500ms.',
    );
    const spikes = every(10, 1, 22, (index) => `MOSS frame latency=${index % 40 === 9 ? 90 : 10}`);
    expect(explained([], spikes, 'latency < 50 for 20s')).to.contain(
      'every 4s: 5 times, latency rose to about 90 ms',
    );
  });

  it("finds no period in uneven stalls, in three that end early, or in moss's own pauses", () => {
    expect(claimsIn(explained([], stalling(2, 3.5, 9, 11, 18)))).to.eql([]);
    expect(claimsIn(explained([], stalling(2, 4, 6)))).to.eql([]);
    const starts = [2, 5, 8, 11, 14, 17, 20];
    const pauses = starts.map((s) => ({
      timeMs: s * 1000 + 500,
      source: 'board',
      metric: '!paused',
      series: '',
      value: 480,
    }));
    expect(claimsIn(explained(pauses, stalling(...starts), 'fps >= 100 for 20s'))).to.eql([]);
  });

  it('finds memory that grows, and not one allocation or a sawtooth', () => {
    const memory = (job_rss) => explained(sensors(22, { job_rss }));
    expect(memory((s) => 100 + 2 * s)).to.contain('from 102 to 142 MB: about 120 MB a minute');
    expect(claimsIn(memory((s) => (s > 9 ? 300 : 100)))).to.eql([]);
    expect(claimsIn(memory((s) => 100 + 20 * (s % 3)))).to.eql([]);
  });

  it('says nothing of a pass', () => {
    expect(
      explained([...job({ cpu: 99 }), ...sensors(22, { job_rss: (s) => s * 9 })], every(40, 1, 22)),
    ).to.equal('');
  });
});
