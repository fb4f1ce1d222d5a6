import { join } from 'node:path';
import { expect } from 'chai';
import fc from 'fast-check';
import { loadCheck } from '../../host/check/definition/file.ts';
import { parseCheck } from '../../host/check/definition/check.ts';
import { MossError } from '../../shared/error.ts';
import { scratch, writeFiles } from '../support/scratch.ts';

const FULL = `name: 相机
deploy: 应用 # a folder
source: /opt/tros/humble/setup.bash
build: colcon build
buildTimeout: 5m
overlay: install/setup.bash
env: { ROS_DOMAIN_ID: 42 }
run: ros2 launch detector.launch.py
parser: tros
probe: { run: ros2 topic hz --window 30 /detections, parser: ros2-hz }
frame: '^got frame'
metrics: { queue: 'queue=(\\d+)' }
warmup: 2s
maxGap: 3s
expect:
  - fps >= 30 within 2% for 60s
  - latency.p99 < 40ms
capture: [out/*.jpg]
`;
const LEAST = 'run: x\nexpect: fps > 1\n';

describe('a check file', () => {
  const dir = scratch({ '应用/main.py': '' });
  const path = join(dir, 'check.yaml');
  function load(content) {
    writeFiles(dir, { 'check.yaml': content });
    return JSON.parse(JSON.stringify(loadCheck(path)));
  }

  it('is read into plain data, with paths that start from the file', () => {
    expect(load(FULL)).to.deep.equal({
      name: '相机',
      file: path,
      dir,
      deploy: join(dir, '应用'),
      source: ['/opt/tros/humble/setup.bash'],
      build: 'colcon build',
      buildTimeoutMs: 300_000,
      overlay: ['install/setup.bash'],
      env: { ROS_DOMAIN_ID: '42' },
      run: 'ros2 launch detector.launch.py',
      parser: { name: 'tros', frame: '^got frame', metrics: { queue: 'queue=(\\d+)' } },
      probe: { run: 'ros2 topic hz --window 30 /detections', parser: { name: 'ros2-hz' } },
      warmupMs: 2000,
      maxGapMs: 3000,
      expect: ['fps >= 30 within 2% for 60s', 'latency.p99 < 40ms'],
      capture: ['out/*.jpg'],
    });
  });

  it('reads the same however it was saved or typed', () => {
    const clean = load(FULL);
    for (const variant of [
      `\ufeff${FULL}`,
      Buffer.from(`\ufeff${FULL.replaceAll('\n', '\r\n')}`, 'utf16le'),
      FULL.replaceAll('\n', '\r\n'),
      FULL.replaceAll('\n', '  \n\n'),
      `---\n${FULL.replace('maxGap', 'max_gap').replace('run:', 'Run:').replace('parser: tros', 'PARSER: TROS')}`,
      `version: 1\ndevice:\n${FULL}`,
      FULL.replace('expect:', 'expect: |').replaceAll('  - ', '  '),
    ]) {
      expect(load(variant), String(variant)).to.deep.equal(clean);
    }
  });

  it('may be JSON, and is named after its file', () => {
    const json = JSON.stringify({ run: 'x', expect: ['fps > 1'], warmup: 0, device: null }, null, '\t');
    expect(load(json)).to.deep.equal({ ...load(LEAST), name: 'check', warmupMs: 0 });
  });

  it('passes values to the board as they were typed', () => {
    const check = load('run: true\nexpect: fps > 1\nenv: { A: 010, B: 1.10, C: no, D: 0x1F, E: }');
    expect(check.run).to.equal('true');
    expect(check.env).to.deep.equal({ A: '010', B: '1.10', C: 'no', D: '0x1F', E: '' });
  });

  const MISTAKES: [string | Uint8Array, RegExp][] = [
    ['', /not a set of "key: value" lines/],
    ['run: x\nexpcet: [fps > 1]', /:2: There is no key "expcet". Did you mean "expect"\?/],
    ['run: x', /"expect" is missing/],
    ['run: x\nexpect: []', /:2: "expect" needs at least one/],
    ['run: x\nexpect:\n  - fps > 1\n  - fps.p98 > 2', /:4: .*no statistic "p98"/],
    ['run: x\nexpect:\n  - latency < 4 parsecs', /:3: .*no unit "parsecs"/],
    [`${LEAST}expect: fps > 2`, /:3: .*given twice/],
    [`${LEAST}EXPECT: fps > 2`, /:3: "expect" is given twice/],
    [`${LEAST}deploy: nowhere`, /:3: There is nothing to deploy at .*nowhere/],
    [`${LEAST}warmup: 2`, /:3: "warmup" must be a duration with its unit/],
    [`${LEAST}duration: 5s\ntimeout: 4s`, /:4: The time-out of 4s would end the workload/],
    ['run: x\nexpect: fps > 1 for 8d', /7 days at most/],
    [`${LEAST}parser: tro`, /:3: There is no parser "tro". Did you mean "tros"/],
    [`${LEAST}frame: '('`, /:3: The pattern for frame is not valid/],
    [`${LEAST}probe:\n  run: y\n  parsr: tros`, /:5: There is no key "parsr"/],
    [`${LEAST}capture: [../../.ssh/id_rsa]`, /:3: "capture" can name only files inside/],
    [`${LEAST}capture: [*.jpg]`, /:3: .*cannot begin with \* or !/],
    ['run: ! grep x\nexpect: fps > 1', /:1: .*cannot begin with \* or !/],
    [`${LEAST}---\n${LEAST}`, /holds one check/],
    [`version: 2\n${LEAST}`, /needs a newer moss/],
    ['run：x\nexpect: fps > 1', /:1: .*full-width colon/],
    ['run:\u00a0x\nexpect: fps > 1', /:1: .*special space/],
    [`\`\`\`yaml\n${LEAST}\`\`\``, /Markdown fence/],
    [Buffer.from(LEAST, 'utf16le'), /is not UTF-8/],
    [LEAST + '#'.repeat(300_000), /over 256 KiB/],
  ];
  for (const [content, message] of MISTAKES) {
    it(`is refused with ${message.source.replaceAll('\\', '')}`, () => {
      expect(() => load(content))
        .to.throw(MossError, message)
        .that.satisfies(({ exitCode, next }) => exitCode === 2 && next.length > 0);
    });
  }

  it('gives a check or a usage error for any values, and nothing else', () => {
    const key = fc.constantFrom('run', 'expect', 'env', 'probe', 'metrics', 'warmup', 'capture', 'deploy');
    fc.assert(
      fc.property(key, fc.jsonValue({ maxDepth: 2 }), (name, value) => {
        try {
          expect(parseCheck({ run: 'x', expect: 'fps > 1', [name]: value }, dir).run).to.be.a('string');
        } catch (error) {
          expect(error).to.be.instanceOf(MossError).and.to.include({ exitCode: 2 });
        }
      }),
      { numRuns: 500 },
    );
  });
});
