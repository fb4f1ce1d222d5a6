import {
  appendFileSync,
  cpSync,
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import fc from 'fast-check';
import { mergeRuns } from '../../../host/app/runs/merge.ts';
import { verifyRun } from '../../../host/app/runs/verify.ts';
import { parseShard, partOf } from '../../../host/check/shards/split.ts';
import { encodeEntry } from '../../../host/ledger/log.ts';
import { findRun } from '../../../host/ledger/store.ts';
import { LOCALLY, together, userWith } from '../../support/checks.ts';
import { initRepository } from '../../support/git.ts';
import { needs } from '../../support/programs.ts';
import { scratch, writeFiles } from '../../support/scratch.ts';
import { startSshd } from '../../support/sshd.ts';

const CHECK = { run: 'sh main.sh', env: { RES: 1 }, expect: ['latency.mean < 50ms'] };
const APP = { 'main.sh': 'echo "MOSS frame latency=$(cat ~/slow 2>/dev/null || echo $RES) score=$RES"' };
const SWEEP = ['--sweep', 'RES=10,20,30,90', '--maximize', 'score'];

/** Runs a shard, and gives its folder as an artifact unpacks: under another name. */
async function shard(user, place: string, flags: string[]) {
  const { code, value, all } = await user.json([...flags, '--shard', place]);
  expect(value.runId, all).to.be.a('string');
  return { code, record: value, folder: copyOf(join(user.workspace, '.moss/runs', value.runId)) };
}

function copyOf(folder: string): string {
  const copy = join(scratch(), 'shard 结果');
  cpSync(folder, copy, { recursive: true });
  return copy;
}

/** A copy whose log was edited, with hashes that fit. */
function rewritten(folder: string, edit: (entries: any[]) => any[]): string {
  const copy = copyOf(folder);
  const lines = readFileSync(join(copy, 'events.jsonl'), 'utf8').trim().split('\n');
  const entries = lines.map((line) => ({ ...JSON.parse(line), hash: undefined }));
  let [text, hash] = ['', entries[1].runId];
  for (const entry of edit(entries)) {
    const encoded = encodeEntry(entry, hash);
    [text, hash] = [text + encoded.line, encoded.hash];
  }
  writeFileSync(join(copy, 'events.jsonl'), text);
  return copy;
}

const killed = (folder: string) =>
  rewritten(folder, (entries) =>
    entries.slice(0, entries.findLastIndex(({ type }) => type === 'measurement_judged') + 1),
  );

/** Every merged run must verify, whatever it was made of. */
async function merged(...folders: string[]) {
  const workspace = scratch();
  const record = await mergeRuns({ workspace, folders }, { signal: new AbortController().signal });
  expect((await verifyRun(workspace)).problems, record.reason).to.eql([]);
  return { ...record, workspace };
}

async function expectUnproven(reason: RegExp, ...folders: string[]) {
  const record = await merged(...folders);
  expect(record).to.include({ verdict: 'inconclusive', exitCode: 9 });
  expect(record.reason).to.match(reason);
  return record;
}

describe('the split into shards', () => {
  it('gives each board and variant to one shard, evenly, whatever the order and letter case', () => {
    const ids = fc.uniqueArray(fc.stringMatching(/^[a-z0-9é板_-]{1,4}$/), { minLength: 1, maxLength: 9 });
    fc.assert(
      fc.property(
        ids,
        fc.integer({ min: 1, max: 6 }),
        fc.integer({ min: 1, max: 25 }),
        (devices, size, count) => {
          const variants = Array.from({ length: size }, (_, at) => ({ A: String(at), B: 'x' }));
          const cellsOf = (boards: string[], sets: any[]) =>
            Array.from({ length: count }, (_, at) => {
              const part: any = partOf(
                { devices: boards, plan: { kind: 'sweep', repeat: 1, variants: sets } },
                { index: at + 1, count },
              );
              return part.devices
                .flatMap((id) => part.plan.variants.map(({ A }) => `${id.toLowerCase()} ${A}`))
                .sort();
            });
          const parts = cellsOf(devices, variants);
          const shouted = devices.map((id, at) => (at % 2 ? id.toUpperCase() : id)).reverse();
          expect(cellsOf(shouted, variants.map(({ A, B }) => ({ B, A })).reverse())).to.eql(parts);
          expect(parts.flat()).to.have.members(
            devices.flatMap((id) => variants.map(({ A }) => `${id} ${A}`)),
          );
          const sharers = devices.map(
            (id) => parts.filter((cells) => cells.some((cell) => cell.startsWith(`${id} `))).length,
          );
          expect(Math.max(...sharers)).to.be.at.most(Math.ceil(count / devices.length));
          const sizes = parts.map((cells) => cells.length);
          expect(Math.max(...sizes) - Math.min(...sizes)).to.be.at.most(devices.length === 1 ? 1 : size);
        },
      ),
    );
  });

  it('refuses what is no shard', () => {
    expect(parseShard(' ２／３ ')).to.eql({ index: 2, count: 3 });
    for (const text of ['0/3', '4/3', '1', '1/0', '-1/2', '1.5/3', '1/1001', '', '1/2/3'])
      expect(() => parseShard(text), text).to.throw('is not a shard');
  });
});

describe('moss runs merge', () => {
  describe('of a sweep from several checkouts', () => {
    let first, second, otherBuild;
    before(async function () {
      this.timeout(120_000);
      [first, second, otherBuild] = await Promise.all([
        shard(userWith(CHECK, APP), '1/2', [...LOCALLY, ...SWEEP]),
        shard(userWith(CHECK, APP), '2/2', [...LOCALLY, ...SWEEP.with(1, 'RES=90,30,20,10')]),
        shard(userWith(CHECK, { ...APP, more: '' }), '2/2', [...LOCALLY, ...SWEEP]),
      ]);
    });

    it('finds the best variant of all, in one run that exports', async () => {
      expect(second.record.reason).to.match(
        /^Only a part of the check: shard 2\/2, with 1 of 1 board, 2 of 4 variants/,
      );
      const user = userWith(CHECK, APP);
      for (const [at, { folder }] of [first, second, first].entries())
        cpSync(folder, join(user.workspace, 'artifacts', `job ${at}`, 'run'), { recursive: true });
      const { code, stdout, all } = await user.moss([
        'runs',
        'merge',
        'artifacts',
        '--junit',
        'j.xml',
        '--html',
        'r.html',
      ]);
      expect(code, all).to.equal(0);
      expect(stdout)
        .to.include('3 of 4 variants passed. The best is RES=30')
        .and.to.include('Merged from 2 shards.');
      expect(readFileSync(join(user.workspace, 'j.xml'), 'utf8'))
        .to.include('failures="0" errors="0"')
        .and.to.include('RES=90: fail');
      expect(readFileSync(join(user.workspace, 'r.html'), 'utf8'))
        .to.include('RES=30 (best)')
        .and.to.include(second.record.runId);
      expect(findRun(user.workspace).record.shards).to.have.length(2);
      expect((await verifyRun(user.workspace)).problems).to.eql([]);
    });

    it('names a shard that is missing, unfinished or of another build, and has no best', async () => {
      const { variants } = await expectUnproven(/^Shard 2\/2 is missing/, first.folder, first.folder);
      expect(variants.filter(({ best }) => best)).to.eql([]);
      await expectUnproven(/^Shard 2\/2 .* is unfinished/, first.folder, killed(second.folder));
      await expectUnproven(/^Shard 2\/2 .* another build: digest/, first.folder, otherBuild.folder);
      await expectUnproven(/another build/, first.folder, second.folder, otherBuild.folder);
    });

    it('names a shard that was asked something else', async () => {
      const withSize = (one) => ({ ...one, check: { ...one.check, env: { ...one.check.env, SIZE: '2' } } });
      const edits: [RegExp, (entry: any) => any][] = [
        [/another check: it differs in env/, (one) => (one.check ? withSize(one) : one)],
        [/other flags: it differs in profile/, (one) => (one.runId ? { ...one, profile: true } : one)],
        [/not this shard's part/, (one) => (one.runId ? { ...one, index: 1 } : one)],
      ];
      for (const [reason, edit] of edits)
        await expectUnproven(
          reason,
          first.folder,
          rewritten(second.folder, (entries) => entries.map(edit)),
        );
    });

    it('names a shard that was changed, also beside a good copy', async () => {
      const samples = 'measurements/1-local/samples.jsonl';
      const changes: [RegExp, (folder: string) => void][] = [
        [/2\/2 .*samples.jsonl was changed/, (folder) => appendFileSync(join(folder, samples), '\n')],
        [/2\/2 .*samples.jsonl is missing/, (folder) => rmSync(join(folder, samples))],
        [/2\/2 .*is not as moss wrote it/, (folder) => appendFileSync(join(folder, 'events.jsonl'), '{}\n')],
        [/events.jsonl is missing/, (folder) => rmSync(join(folder, 'events.jsonl'))],
        [/holds no run/, (folder) => writeFileSync(join(folder, 'events.jsonl'), '')],
        [/2\/2 .*link is not a plain file/, (folder) => symlinkSync(first.folder, join(folder, 'link'))],
      ];
      for (const [reason, change] of changes) {
        const copy = copyOf(second.folder);
        change(copy);
        await expectUnproven(reason, first.folder, second.folder, copy);
      }
      const forged = rewritten(second.folder, (entries) =>
        entries.map((one) => (one.verdict ? { ...one, verdict: 'pass' } : one)),
      );
      await expectUnproven(/give FAIL, but the log says PASS/, first.folder, forged);
    });

    it('follows no path out of a folder, and runs nothing that it holds', async () => {
      const outside = scratch();
      const escaping = rewritten(second.folder, (entries) =>
        entries.map((one) =>
          one.files
            ? { ...one, files: [...one.files, { ...one.files[0], path: `${one.folder}/../../../x` }] }
            : one,
        ),
      );
      const { workspace } = await expectUnproven(/not one that a shard writes/, first.folder, escaping);
      expect(readdirSync(join(workspace, '.moss'))).to.eql(['runs']);
      const withCommand = ({ folder }) =>
        rewritten(folder, (entries) =>
          entries.map((one) =>
            one.check ? { ...one, check: { ...one.check, hostBuild: `touch ${outside}/ran` } } : one,
          ),
        );
      const user = userWith(CHECK, APP);
      await user.moss(['runs', 'merge', withCommand(first)]);
      expect((await user.moss(['task', 'resume', findRun(user.workspace).id])).all).to.include(
        'measures nothing itself',
      );
      expect((await user.moss(['runs', 'merge', withCommand(first), withCommand(second)])).all).to.include(
        'cannot be shipped',
      );
      expect(findRun(user.workspace).entries.filter((entry) => 'origin' in entry)).to.eql([]);
      expect((await user.moss(['ship'])).stderr).to.include("merged from others' shards");
      expect(existsSync(join(outside, 'ran'))).to.equal(false);
    });
  });

  describe('of boards', () => {
    let board;
    before(async function () {
      needs(this, 'sshd', 'git');
      board = await startSshd();
    });
    after(() => board?.stop());
    const BOTH = ['check', 'check.yaml', '--devices', 'local,board'];
    function labUser(check: object, app: object, id = 'board') {
      const user = userWith(check, app);
      board.addTo(user, id);
      return user;
    }

    together({
      async 'keeps a FAIL or a hang whatever a retry gives, and lets a retry replace a lost host'() {
        const user = labUser(CHECK, APP);
        const flags = [...BOTH, '--repeat', '2'];
        const other = await shard(labUser(CHECK, APP, 'BOARD'), '1/2', flags);
        writeFiles(user.home, { slow: '70' });
        const failed = await shard(user, '2/2', flags);
        rmSync(join(user.home, 'slow'));
        const retry = await shard(user, '2/2', flags);
        expect([other.code, failed.code, retry.code]).to.eql([0, 1, 0]);
        const passed = await merged(other.folder, retry.folder);
        expect(passed.verdict).to.equal('pass');
        expect(passed.criteria.map(({ device }) => device)).to.eql(['BOARD', 'local']);
        for (const earlier of [failed.folder, killed(failed.folder)]) {
          const record = await merged(other.folder, retry.folder, earlier);
          expect(record).to.include({ verdict: 'fail', exitCode: 1 });
          expect(record.reason).to.match(/local: .*Shard 2\/2 ran more than once/);
        }
        expect((await merged(failed.folder)).reason).to.match(/local: .*Shard 1\/2 is missing/);
        const lost = rewritten(failed.folder, (entries) => entries.slice(0, 4));
        rmSync(join(lost, 'measurements'), { recursive: true });
        await expectUnproven(/2\/2 .* is unfinished/, other.folder, lost);
        expect((await merged(other.folder, lost, retry.folder)).verdict).to.equal('pass');

        /** The failed run as far as an event of this type, and then another event in its place. */
        function broken(type: string, event?: object) {
          const copy = rewritten(failed.folder, (entries) => {
            const at = entries.findIndex((one) => one.type === type);
            const { at: time, round, device } = entries[at];
            return [...entries.slice(0, at), ...(event ? [{ at: time, round, device, ...event }] : [])];
          });
          rmSync(join(copy, 'measurements'), { recursive: true });
          return copy;
        }
        const gone = { type: 'measurement_failed', exitCode: 10, reason: 'It does not answer.' };
        const cycle = { type: 'power_cycled', reason: 'It was cycled.' };
        const cycledFirst = rewritten(retry.folder, (entries) =>
          entries.flatMap((one) =>
            one.type === 'round_started' && one.round === 1
              ? [one, { ...cycle, at: one.at, round: 1, device: 'local' }]
              : one,
          ),
        );
        for (const [verdict, ...folders] of [
          ['pass', broken('measurement_prepared', gone), retry.folder],
          ['pass', broken('measurement_judged'), retry.folder],
          ['pass', cycledFirst],
          ['inconclusive', broken('measurement_judged', gone), retry.folder],
          ['inconclusive', broken('measurement_judged', { ...cycle, suspect: 1 }), retry.folder],
          ['inconclusive', broken('measurement_judged'), cycledFirst],
        ]) {
          const record = await merged(other.folder, ...folders);
          expect(record.verdict, record.reason).to.equal(verdict);
          expect(record.shards.map(({ use }) => use)).not.to.include('refused');
        }
      },

      async 'lets no retry replace a run in which the workload was silent'() {
        const app = { 'main.sh': 'test -e ~/mute || echo MOSS frame latency=5' };
        const user = userWith(CHECK, app);
        writeFiles(user.home, { mute: '' });
        const silent = await shard(user, '1/1', LOCALLY);
        rmSync(join(user.home, 'mute'));
        const retry = await shard(user, '1/1', LOCALLY);
        expect([silent.code, retry.code]).to.eql([9, 0]);
        await expectUnproven(/ran more than once/, silent.folder, retry.folder);
      },

      async 'ranks a sweep in which a canary held a board back'() {
        const flags = [...BOTH, '--sweep', 'RES=90,10', '--canary', '1'];
        const { verdict, variants } = await merged((await shard(labUser(CHECK, APP), '1/1', flags)).folder);
        expect(verdict).to.equal('pass');
        expect(variants.map((one) => one.verdict)).to.eql(['fail', 'pass']);
      },

      async 'compares with a baseline across shards'() {
        const app = (ms) => ({ 'main.sh': `echo MOSS frame latency=${ms}` });
        const user = labUser(CHECK, app(10));
        initRepository(user.workspace);
        writeFiles(join(user.workspace, 'app'), app(20));
        const flags = [...BOTH, '--baseline', 'HEAD', '--repeat', '2'];
        const folders = [(await shard(user, '1/2', flags)).folder, (await shard(user, '2/2', flags)).folder];
        const { verdict, comparison } = await merged(...folders);
        expect(verdict).to.equal('fail');
        expect(comparison.map(({ device, result }) => `${device} ${result}`)).to.eql([
          'board worse',
          'local worse',
        ]);
        expect((await merged(folders[0]!)).verdict).to.equal('fail');
      },

      async 'goes by the commit where nothing is deployed, and needs a shard that had no work'() {
        const user = labUser({ ...CHECK, deploy: undefined, run: 'echo MOSS frame latency=5' }, {});
        const git = initRepository(user.workspace);
        const [one, two, idle] = await Promise.all(
          ['1/3', '2/3', '3/3'].map((place) => shard(user, place, BOTH)),
        );
        expect(idle!.record).to.include({ verdict: null, exitCode: 0 });
        expect((await merged(join(user.workspace, '.moss'))).verdict).to.equal('pass');
        await expectUnproven(/3\/3 is missing/, one!.folder, two!.folder);
        await expectUnproven(
          /another set of boards: without board/,
          one!.folder,
          two!.folder,
          (await shard(user, '3/3', LOCALLY)).folder,
        );
        git('commit', '--quiet', '--allow-empty', '-m', 'Move on');
        await expectUnproven(
          /2\/3 .* another build: commit/,
          one!.folder,
          (await shard(user, '2/3', BOTH)).folder,
          idle!.folder,
        );
        await expectUnproven(
          /4\/4 .* split into 4, and not into 3/,
          one!.folder,
          two!.folder,
          idle!.folder,
          (await shard(user, '4/4', BOTH)).folder,
        );
      },

      async 'ships no lone shard, but a merged run that others measured'() {
        const check = { run: 'sh main.sh', duration: '500ms', expect: ['latency.mean < 50ms'] };
        const app = { 'main.sh': 'while :; do echo MOSS frame latency=5; sleep 0.05; done' };
        const [runner, user] = [userWith(check, app), userWith(check, app)];
        const { record } = await shard(runner, '1/1', [...LOCALLY, '--detach']);
        expect((await runner.moss(['task', 'resume', record.runId])).stdout).to.match(
          /PASS +Only a part of the check/,
        );
        const refused = await runner.moss(['ship']);
        expect([refused.code, refused.stderr.includes('only a part of a check: shard 1/1')]).to.eql([
          2,
          true,
        ]);
        expect((await user.moss(['runs', 'merge', runner.workspace])).code).to.equal(0);
        rmSync(join(runner.workspace, 'app'), { recursive: true });
        const shipped = await user.moss(['ship', '--name', 'cam']);
        await user.moss(['device', 'stop', 'local', 'cam']);
        expect(shipped.code, shipped.all).to.equal(0);
      },
    });
  });
});
