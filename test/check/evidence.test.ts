import { createHash } from 'node:crypto';
import { appendFileSync, cpSync, existsSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { expect } from 'chai';
import fc from 'fast-check';
import { readMeasurement } from '../../host/check/evidence/evidence.ts';
import { EvidenceFolder } from '../../host/check/evidence/folder.ts';
import { OutputLog } from '../../host/check/evidence/output-log.ts';
import { resultBars } from '../../host/check/judge/series/bars.ts';
import { verifyRun } from '../../host/app/runs/verify.ts';
import { scanBuild } from '../../host/device/deploy/build.ts';
import { entriesOf } from '../../host/ledger/events.ts';
import { encodeEntry } from '../../host/ledger/log.ts';
import { judged } from '../../host/ledger/outcome.ts';
import { Run } from '../../host/ledger/run.ts';
import { findRun } from '../../host/ledger/store.ts';
import { evidenceOf, LOCALLY, userWith } from '../support/checks.ts';
import { scratch, writeFiles } from '../support/scratch.ts';

const KEY = 'sk-not-a-real-key-0123';

describe("a check's evidence", () => {
  const run = `mkdir out; printf image > out/图.jpg; printf '\\033[2Jkey %s\\n' "$(cat key)"; node main.js`;
  const check = { run, expect: 'latency < 4 for 500ms', capture: 'out/*.jpg' };
  const user = userWith(check, { key: KEY }, { MOSS_API_KEY: KEY });
  let evidence;

  before(async () => {
    const { code, all } = await user.moss(LOCALLY);
    expect(code, all).to.equal(1);
    evidence = evidenceOf(user);
  });

  /** Verifies a copy of the run after `change` has had its folder and its measurement's. */
  function verifyAfter(change) {
    const workspace = scratch();
    const dir = join(workspace, relative(user.workspace, evidence.dir));
    cpSync(evidence.dir, dir, { recursive: true });
    change(dir, join(dir, relative(evidence.dir, evidence.folder)));
    return verifyRun(workspace);
  }

  /** Rewrites the log with hashes that fit, as only a deliberate forger would. */
  const forge = (edit) => (dir) => {
    const { id, entries } = findRun(user.workspace);
    let hash = id;
    const lines = entries.map((entry) => {
      const encoded = encodeEntry(edit(entry), hash);
      hash = encoded.hash;
      return encoded.line;
    });
    writeFileSync(join(dir, 'events.jsonl'), lines.join(''));
  };

  /** A log in which all passed, and whose measurement.json is this text. */
  const passedWith = (text) =>
    forge((entry) => {
      const [bound] = JSON.parse(text).check.expect;
      const passed = JSON.parse(
        JSON.stringify(entry).replaceAll('"fail"', '"pass"').replaceAll(check.expect, bound),
      );
      const file = passed.files?.find(({ path }) => path.endsWith('measurement.json'));
      if (file) file.sha256 = createHash('sha256').update(text).digest('hex');
      return passed;
    });

  it('holds the command, the build, the board, stamped logs, samples and captured files', async () => {
    const { measurement } = evidence;
    expect(measurement.check.run).to.equal(run);
    expect(measurement.digest).to.equal((await scanBuild(join(user.workspace, 'app'))).digest);
    expect(measurement.board).to.include({ arch: process.arch });
    expect(measurement.cost.peakRssMb).to.be.above(10);
    expect(evidence.text('output.log')).to.match(/^ +\d+\.\d{3} workload MOSS frame latency=5 n=1$/m);
    expect(evidence.samples('latency')).to.include(5);
    expect(evidence.text('captured/out/图.jpg')).to.equal('image');
  });

  it('has the sparklines in its log, as its samples give them', () => {
    const { dir, entries } = findRun(user.workspace);
    const [entry] = entriesOf(entries, 'measurement_judged');
    expect(entry.bars?.[0]).to.include(8);
    expect(entry.bars).to.deep.equal(resultBars(readMeasurement(dir, entry)));
  });

  it('holds no key and no control sequence', () => {
    expect(evidence.text('output.log')).to.match(/workload key \[secret\]$/m);
    expect(evidence.text('measurement.json')).not.to.include(KEY);
  });

  it('verifies offline whatever the verdict, and stops doing so once a file is changed', async () => {
    const intact = await user.json(['runs', 'verify', 'latest']);
    expect(intact.code).to.equal(0);
    expect(intact.value).to.include({ intact: true, verdict: 'fail', files: 4, measurements: 1 });
    const cwd = scratch();
    cpSync(join(user.workspace, '.moss'), join(cwd, '.moss'), { recursive: true });
    appendFileSync(join(cwd, relative(user.workspace, evidence.folder), 'output.log'), 'x');
    const changed = await user.moss(['runs', 'verify'], { cwd });
    expect(changed.code).to.equal(1);
    expect(changed.stdout).to.include('output.log was changed');
  });

  it('notices a change of any stored byte', async () => {
    const names = [
      'measurement.json',
      'samples.jsonl',
      'output.log',
      'captured/out/图.jpg',
      '../../events.jsonl',
    ];
    const flips = [fc.constantFrom(...names), fc.nat(), fc.integer({ min: 1, max: 255 })] as const;
    await fc.assert(
      fc.asyncProperty(...flips, async (name, place, bits) => {
        const { intact } = await verifyAfter((_dir, folder) => {
          const bytes = readFileSync(join(folder, name));
          bytes[place % bytes.length] ^= bits;
          writeFileSync(join(folder, name), bytes);
        });
        expect(intact).to.equal(false);
      }),
      { numRuns: 60 },
    );
  });

  const CHANGES = {
    'is missing': (_dir, folder) => rmSync(join(folder, 'samples.jsonl')),
    'is not in the log': (_dir, folder) => writeFileSync(join(folder, 'captured/better.jpg'), ''),
    'notes.txt is not in the log': (dir) => writeFileSync(join(dir, 'notes.txt'), ''),
    'ends in a broken line': (dir) => appendFileSync(join(dir, 'events.jsonl'), '{}'),
    'has no end': (dir) => {
      const path = join(dir, 'events.jsonl');
      writeFileSync(path, readFileSync(path, 'utf8').replace(/.*\n$/, ''));
    },
    'give FAIL, but the log says PASS': forge((entry) =>
      entry.verdict ? { ...entry, verdict: 'pass' } : entry,
    ),
    'PASS does not follow': forge((entry) =>
      entry.type === 'run_ended' ? { ...entry, verdict: 'pass' } : entry,
    ),
  };
  for (const [problem, change] of Object.entries(CHANGES)) {
    it(`reports "${problem}"`, async () => {
      const { intact, problems } = await verifyAfter(change);
      expect(intact).to.equal(false);
      expect(problems.join('\n')).to.include(problem);
    });
  }

  it('takes no PASS on trust from a run that calls itself old', async () => {
    const { problems } = await verifyAfter((dir, folder) => {
      const text = JSON.stringify({ ...evidence.measurement, rulesVersion: undefined });
      writeFileSync(join(folder, 'measurement.json'), text);
      passedWith(text)(dir);
    });
    expect(problems.join('\n')).to.include('give FAIL, but the log says PASS');
  });

  it("verifies a PASS that earlier rules gave, and says what today's give", async () => {
    const workspace = scratch();
    const old = JSON.stringify({
      ...evidence.measurement,
      rulesVersion: undefined,
      check: {
        ...evidence.measurement.check,
        parser: { name: 'ros2-delay' },
        expect: ['latency < 9 for 500ms'],
      },
    });
    const dir = join(workspace, relative(user.workspace, evidence.dir));
    cpSync(evidence.dir, dir, { recursive: true });
    writeFileSync(join(dir, relative(evidence.dir, evidence.folder), 'measurement.json'), old);
    passedWith(old)(dir);
    const { problems, earlierRules } = await verifyRun(workspace);
    expect(problems).to.eql([]);
    expect(earlierRules[0]).to.include({ stored: 'pass', today: 'inconclusive' });
  });

  it("covers a run's other files, also when it is resumed", async () => {
    const workspace = scratch();
    const run = Run.start(workspace, { kind: 'task', goal: 'g' });
    writeFiles(run.dir, { 'output/a.txt': 'a', 'holdout.txt': 'first' });
    run.end(judged('fail', 'No.'));
    const resumed = Run.resume(workspace, run.id);
    writeFiles(run.dir, { 'captures/c/b.jpg': 'b', 'holdout.txt': 'second' });
    resumed.end(judged('fail', 'No.'));
    expect(await verifyRun(workspace)).to.include({ intact: true, files: 3 });
    writeFiles(run.dir, { 'output/a.txt': 'A', 'holdout.txt': 'first' });
    rmSync(join(run.dir, 'captures'), { recursive: true });
    expect((await verifyRun(workspace)).problems).to.have.members([
      'output/a.txt was changed.',
      'holdout.txt was changed.',
      'captures/c/b.jpg is missing.',
    ]);
  });

  it("keeps a captured name inside the measurement's folder", async () => {
    const dir = scratch();
    const folder = new EvidenceFolder(dir, 1, 'board');
    for (const name of ['../../../x', join(dir, 'x'), 'a/../../../../x', '..\\..\\x', '']) {
      const error = await folder
        .capture(name, async (onData) => onData(Buffer.from('x')))
        .catch((thrown) => thrown);
      expect(error?.message, name).to.include('not a plain relative path');
    }
    expect(existsSync(join(dir, 'x'))).to.equal(false);
  });

  it('trims a flood of output with a mark, and keeps its end', () => {
    const path = join(scratch(), 'output.log');
    const log = new OutputLog(path);
    const print = (text) => {
      log.add({
        type: 'output',
        origin: 'workload',
        isStderr: false,
        data: Buffer.from(text),
        timeMs: 0,
        sequence: 0,
      });
      log.flush();
    };
    for (let batch = 0; batch < 40; batch++) print(`${'x'.repeat(4000)}\n`.repeat(250));
    print('last words');
    log.close();
    expect(statSync(path).size).to.be.below(35 * 2 ** 20);
    expect(readFileSync(path, 'utf8'))
      .to.match(/\d+ lines were trimmed here/)
      .and.to.match(/last words\n$/);
  });
});
