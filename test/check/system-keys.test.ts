import { expect } from 'chai';
import { parseCheck } from '../../host/check/definition/check.ts';
import { commandsOf } from '../../host/tools/shell/scripts.ts';
import { readResults } from '../../shared/parsers/results.ts';

describe('the keys for a system', () => {
  const refused: [keys: object, message: string][] = [
    [{ run: 'a', processes: { b: 'b' } }, '"run" cannot stand beside "processes"'],
    [{ run: 'a', attach: { pid: 1 } }, '"run" cannot stand beside "attach"'],
    [{ deploy: '.', attach: { pid: 1 } }, '"deploy" cannot stand beside "attach"'],
    [{ attach: { pid: 1 }, expect: 'fps > 1' }, 'needs a length'],
    [{ attach: { pid: 1, unit: 'a' } }, 'must name one of app, unit and pid'],
    [{ attach: { pid: -1 } }, 'must be the number of a process'],
    [{ processes: {} }, 'must name from 1 to 16'],
    [{ processes: { a: null } }, 'processes.a'],
    [{ processes: { a: { parser: 'tros' } } }, '"processes.a.run" is missing'],
    [{ processes: { 'a@b': 'a' } }, 'must have names'],
    [{ processes: { cam: 'a', Cam: 'b' } }, 'are called "cam"'],
    [{ processes: { a: { run: 'a', parser: 'trs' } } }, 'no parser "trs"'],
    [{ processes: { camera: 'a' }, expect: 'job_rss[camra] < 1' }, 'names no process. Did you mean'],
    [{ run: 'a', probe: ['a', { rn: 'b' }] }, 'There is no key "rn"'],
    [{ run: 'a', forbid: ['(a'] }, 'The pattern for forbid is not valid'],
    [{ processes: { build: 'a' }, same: { by: 'id' } }, 'stands for a step'],
    [{ run: 'a', forbid: ['a|'] }, 'matches an empty line'],
    [{ run: 'a', results: { metrics: { a: 'a' } } }, '"results.file" is missing'],
    [{ run: 'a', results: { file: 'a', metrics: { temp: 'a' } } }, 'cannot name a result'],
    [{ run: 'a', results: { file: 'a', metrics: { latency: { key: 'a', unit: 'MB' } } } }, 'MB'],
  ];
  for (const [keys, message] of refused) {
    it(`refuses ${JSON.stringify(keys)}`, () => {
      expect(() => parseCheck({ expect: 'fps > 1 for 1s', ...keys }, '/')).to.throw(message);
    });
  }

  it('hands every command to the device guard', () => {
    const keys = {
      before: 'b',
      processes: { x: 'p1', y: 'p2' },
      ready: 'r',
      probe: ['q1', 'q2'],
      after: 'a',
    };
    expect(commandsOf(parseCheck({ ...keys, expect: 'fps > 1' }, '/'))).to.have.members([
      'b',
      'p1',
      'p2',
      'r',
      'q1',
      'q2',
      'a',
    ]);
    const attached = parseCheck({ attach: { pid: 1, log: '~/a b' }, expect: 'fps > 1 for 1s' }, '/');
    expect(commandsOf(attached)).to.deep.equal(["tail -F -- ~/'a b'"]);
  });
});

describe('a result file', () => {
  const FILE = `{
    "metrics/mAP50(B)": 0.61, "ap": { "0.5": 0.7, "0.5:0.95": "0.4" }, "ap.small": 0.2, "loss": NaN, "说明": "NaN", "none": null,
    "benchmarks": [
      { "name": "blur/1.5", "real_time": 2500, "time_unit": "us" },
      { "name": "broken", "real_time": 0, "error_occurred": true, "error_message": "no camera" }
    ],
    "results": [{ "command": "./a [x].y", "median": 0.009, "times": [0.008, 0.01], "exit_codes": [0, 0] }]
  }`.replaceAll('\n', '\r\n');
  const read = (key: string, metric = 'x', bytes = Buffer.from(FILE)) =>
    readResults(bytes, [{ metric, key, unit: '' }]).map(({ value }) => value);

  it('is read by keys that hold dots, by position and by the name of a row', () => {
    const keys = [
      'metrics/mAP50(B)',
      'ap.0.5',
      'ap["0.5:0.95"]',
      'ap.small',
      'benchmarks.0.real_time',
      'results[-1].times[1]',
    ];
    expect(keys.flatMap((key) => read(key))).to.deep.equal([0.61, 0.7, 0.4, 0.2, 2500, 0.01]);
    for (const key of ['benchmarks[name=blur/1.5].real_time', 'benchmarks[blur/1.5].real_time'])
      expect(read(key, 'latency')).to.deep.equal([2.5]);
    expect(read('results[command=./a [x].y].times', 'latency')).to.deep.equal([8, 10]);
  });

  it('gives a sample for each key of an object, as cyclictest lists its threads', () => {
    const threads = Buffer.from('{"thread": {"0": {"max": 12}, "1": {"max": 90}}}');
    expect(read('thread.*.max', 'x', threads)).to.deep.equal([12, 90]);
  });

  it('is not taken to be in the unit of a bound', () => {
    const bounded = (key: string) =>
      readResults(Buffer.from(FILE), [{ metric: 'took', key, unit: '', boundUnit: 'ms' }]);
    expect(bounded('results[0].median')[0].value).to.equal(9);
    expect(() => bounded('ap.small')).to.throw('does not say that 0.2 is in ms');
  });

  it('reads the same as Windows saves it', () => {
    for (const encoding of ['utf8', 'utf16le'] as const)
      expect(read('ap.small', 'x', Buffer.from(`\ufeff${FILE}`, encoding))).to.deep.equal([0.2]);
  });

  it('gives no figure for what is none', () => {
    expect(() => read('loss')).to.throw('"NaN" is not a number');
    expect(() => read('none')).to.throw('null is not a number');
    expect(() => read('ap.constructor')).to.throw('there is no key "constructor"');
    expect(() => read('benchmarks[name=blur].real_time')).to.throw('There are: blur/1.5, broken.');
    expect(() => read('benchmarks[*].real_time')).to.throw('no camera');
    expect(() => read('a', 'x', Buffer.from('{"a":1}\n{"a":2}'))).to.throw('is not one JSON value');
  });
});
