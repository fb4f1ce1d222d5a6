import { appendFileSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import fc from 'fast-check';
import { RECORD } from '../../../board-agent/jobs/frames.ts';
import { LineSplitter } from '../../../board-agent/jobs/lines.ts';
import { SpoolReader } from '../../../board-agent/jobs/spool-reader.ts';
import { Spool } from '../../../board-agent/jobs/spool.ts';
import { JobStore } from '../../../board-agent/jobs/store.ts';
import { endOf, stopped } from '../../../board-agent/jobs/end.ts';
import { markOf } from '../../../board-agent/proc.ts';
import { JobLog } from '../../../host/device/jobs/log.ts';
import { LINE_END, LONGEST_LINE } from '../../../shared/parsers/parser.ts';
import { scratch, writeFiles } from '../../support/scratch.ts';

const LIMITS = { segmentBytes: 400, outputBytes: 2000, sampleBytes: 1e6 };

const sample = (value) => ({ samples: { columns: [{ metric: 'm', timesMs: [value], values: [value] }] } });

async function spoolOf(records, limits = LIMITS) {
  const folder = scratch();
  const failures: any[] = [];
  const spool = new Spool(folder, { limits, onWritten() {}, onFailure: (error) => failures.push(error) });
  for (const record of records) spool.append(record);
  await spool.close();
  return { folder, failures };
}

function readAll(folder, after = 0) {
  const reader = new SpoolReader(folder, after);
  const records: any[] = [];
  for (let batch = reader.read(); batch.length > 0; batch = reader.read()) records.push(...batch);
  reader.close();
  return records.map(RECORD.decode) as any[];
}

describe('the spool', () => {
  it('trims output with a mark and never a sample, and reads the same from any number', async () => {
    const sizes = fc.array(fc.option(fc.integer({ min: 1, max: 200 }), { freq: 3 }), {
      minLength: 60,
      maxLength: 150,
    });
    const property = fc.asyncProperty(sizes, fc.nat(150), async (plan, after) => {
      const records = plan.map((size, at) => (size ? { output: { data: Buffer.alloc(size) } } : sample(at)));
      const { folder } = await spoolOf(records);
      const read = readAll(folder);
      const total = (numbers) => numbers.reduce((sum, number) => sum + (number ?? 0), 0);
      expect(read.flatMap((record) => record.samples?.columns[0].values ?? [])).to.deep.equal(
        plan.flatMap((size, at) => (size ? [] : [at])),
      );
      const kept = total(read.map(({ output }) => output?.data.length));
      expect(kept).to.be.at.most(LIMITS.outputBytes);
      expect(kept + total(read.map(({ trimmed }) => trimmed?.bytes))).to.equal(total(plan));
      expect([read[0].body, read.at(-1).sequence]).to.deep.equal([
        plan[0] ? 'output' : 'samples',
        plan.length,
      ]);
      expect(readAll(folder, after)).to.deep.equal(read.filter(({ sequence }) => sequence > after));
    });
    await fc.assert(property, { numRuns: 15 });
  });

  it('is read up to where a power cut tore it', async () => {
    for (const tail of [Buffer.alloc(100), Buffer.from([0, 0, 0, 99, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10])]) {
      const { folder } = await spoolOf([sample(1), sample(2)]);
      appendFileSync(join(folder, '1.spool'), tail);
      expect(readAll(folder)).to.have.length(2);
    }
  });

  it('fails, and grows no more, rather than drop a sample', async () => {
    const records = Array.from({ length: 500 }, (_, at) => sample(at));
    const { folder, failures } = await spoolOf(records, { ...LIMITS, sampleBytes: 1000 });
    expect(failures.map(String))
      .to.have.length(1)
      .and.match(/samples passed the limit/);
    const bytes = readdirSync(folder).reduce((sum, name) => sum + statSync(join(folder, name)).size, 0);
    expect(bytes).to.be.below(1500);
  });
});

describe('the jobs on disk', () => {
  it('lose their oldest commands first, and no measurement, running job or job being read to them', () => {
    const store = new JobStore(scratch());
    const owner = { ...markOf(process.pid), bootId: 'an earlier boot' };
    for (const id of [
      'measured',
      'running',
      'read',
      ...Array.from({ length: 60 }, (_, at) => `plain-${at}`),
    ]) {
      const header = store.create({
        id,
        command: '',
        label: '',
        cwd: '',
        isMeasurement: id === 'measured',
        owner,
      });
      if (id !== 'running') store.writeEnd(header!, endOf(stopped(null, null)));
    }
    store.prune((id) => id === 'read');
    const ids = store.headers().map(({ id }) => id);
    expect(ids.slice(0, 4)).to.deep.equal(['measured', 'running', 'read', 'plain-10']);
    expect(ids).to.have.length(53);
  });

  it('keep a measurement that nobody has collected, however many are collected after it', () => {
    const store = new JobStore(scratch());
    const owner = { ...markOf(process.pid), bootId: 'an earlier boot' };
    for (let at = 0; at < 53; at++) {
      const header = store.create({
        id: `m${at}`,
        command: '',
        label: '',
        cwd: '',
        isMeasurement: true,
        owner,
      });
      store.writeEnd(header!, endOf({ kind: 'COMPLETED', reason: '' }));
      if (at > 0) store.markCollected(`m${at}`);
    }
    store.prune(() => false);
    expect(
      store
        .headers()
        .map(({ id }) => id)
        .slice(0, 2),
    ).to.deep.equal(['m0', 'm3']);
  });

  it('are refused clearly if a newer moss wrote them, and cannot be named outside their folder', () => {
    const folder = scratch();
    writeFiles(folder, { 'jobs/new/job.json': '{"version": 2}' });
    const store = new JobStore(folder);
    expect(store.headers()).to.deep.equal([]);
    expect(() => store.header('new')).to.throw('newer moss');
    for (const id of ['..', '../x', 'a/b', '']) expect(() => store.folderOf(id)).to.throw("not a job's id");
  });
});

describe('cutting output into lines', () => {
  const text = fc
    .array(fc.constantFrom('a', '帧', ' ', '\r', '\n', '\r\n'), { maxLength: 40 })
    .map((parts) => parts.join(''));
  const cut = (whole, size) => {
    const bytes = Buffer.from(whole);
    return Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
      bytes.subarray(at * size, (at + 1) * size),
    );
  };

  it('does not depend on how the bytes arrived', () => {
    fc.assert(
      fc.property(text, fc.integer({ min: 1, max: 9 }), (whole, size) => {
        const [splitter, log] = [new LineSplitter(), new JobLog()];
        const parsed = [
          ...cut(whole, size).flatMap((data) => splitter.push(data)),
          ...splitter.push(Buffer.from('\n')),
        ];
        expect(parsed).to.deep.equal(whole.split(/[\r\n]/).filter(Boolean));
        const shown = cut(`${whole}.`, size).flatMap((data) => log.add({ type: 'output', data } as any));
        expect([...shown, ...log.end()].map((line) => line.text)).to.deep.equal(
          `${whole}.`.split(/\r\n?|\n/),
        );
      }),
    );
  });

  it('keeps only the start and the end of an endless line', () => {
    const splitter = new LineSplitter();
    for (let count = 0; count < 50; count++) splitter.push(Buffer.alloc(60_000, 'x'));
    const lines = splitter.push(Buffer.from('MOSS frame\nnext\n'));
    expect(lines).to.deep.equal(['MOSS frame'.padStart(LONGEST_LINE + 1 + LINE_END, 'x'), 'next']);
  });
});
