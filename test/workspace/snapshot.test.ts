import fs, { chmodSync, readdirSync, rmSync, statSync, truncateSync, utimesSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { join } from 'node:path';
import { mock } from 'node:test';
import { expect } from 'chai';
import fc from 'fast-check';
import { knownFile } from '../../host/workspace/known-files.ts';
import { loadObject, objectsFolder, storeObject } from '../../host/workspace/objects.ts';
import { changesBetween, takeSnapshot } from '../../host/workspace/snapshot.ts';
import { loadSnapshot, objectsOf, saveSnapshot } from '../../host/workspace/stored-snapshots.ts';
import { fileSystemTime } from '../../shared/file-clock.ts';
import { scratch, writeFiles } from '../support/scratch.ts';

const LONG_AGO = new Date('2020-01-01');

/** Until the next change gets a later ctime than any before it. */
function awaitTick(probe = join(scratch(), 'probe')) {
  for (const start = fileSystemTime(probe); fileSystemTime(probe) === start;);
}

/** With every file old enough to be remembered. */
async function settled(workspace, taking = {}) {
  awaitTick();
  const now = Date.now;
  Date.now = () => now() + 60_000;
  try {
    return await takeSnapshot(workspace, taking);
  } finally {
    Date.now = now;
  }
}

/** As another process finds it. */
function reopened(workspace, snapshot) {
  const elsewhere = scratch();
  const id = saveSnapshot(workspace, snapshot);
  fs.cpSync(objectsFolder(workspace), objectsFolder(elsewhere), { recursive: true });
  return loadSnapshot(elsewhere, id);
}

const textsIn = (workspace, { files }) =>
  Object.fromEntries(
    [...files].flatMap(([path, { kind, object }]) =>
      kind === 'file' ? [[path, String(loadObject(workspace, object))]] : [],
    ),
  );

describe('snapshots', () => {
  it('holds every edit, also one that keeps size and mtime, and tells just what changed', async () => {
    const path = fc.constantFrom('a', 'b', 'd/a', 'd/b', 'd/e/a', '数 据/a');
    const edits = fc.array(fc.tuple(path, fc.constantFrom('1', '2', undefined)), { maxLength: 4 });
    await fc.assert(
      fc.asyncProperty(fc.array(edits, { minLength: 2, maxLength: 5 }), async (turns) => {
        const [workspace, texts] = [scratch(), {}];
        let earlier = await settled(workspace);
        for (const turn of turns) {
          const before = { ...texts };
          for (const [name, text] of turn) {
            if (text === undefined) {
              rmSync(join(workspace, name), { force: true });
              delete texts[name];
            } else {
              writeFiles(workspace, { [name]: (texts[name] = text) });
              utimesSync(join(workspace, name), LONG_AGO, LONG_AGO);
            }
          }
          const later = await settled(workspace, { earlier });
          expect(textsIn(workspace, later)).to.deep.equal(texts);
          const changed = Object.keys({ ...before, ...texts }).filter((name) => before[name] !== texts[name]);
          expect([...changesBetween(earlier, later).keys()]).to.have.members(changed);
          earlier = later;
        }
        expect(textsIn(workspace, reopened(workspace, earlier))).to.deep.equal(texts);
      }),
      { numRuns: Number(process.env.RUNS ?? 15) },
    );
  });

  it('reads only the file that changed, and stores only that and its folder', async () => {
    const workspace = scratch({ 'd/a': '1', 'd/b': '2', 'e/a': '3', 'e/b': '4' });
    const earlier = await settled(workspace);
    const count = readdirSync(objectsFolder(workspace)).length;
    writeFiles(workspace, { 'd/a': '5' });
    const reads = mock.method(fs, 'readFileSync');
    syncBuiltinESMExports();
    await settled(workspace, { earlier }).finally(() => {
      reads.mock.restore();
      syncBuiltinESMExports();
    });
    const read = reads.mock.calls.map((call) => String(call.arguments[0]));
    expect(read.filter((path) => !path.includes('.moss'))).to.deep.equal([join(workspace, 'd/a')]);
    expect(readdirSync(objectsFolder(workspace))).to.have.length(count + 2);
  });

  it('sees a new mode, and follows a file that a rule starts to ignore', async () => {
    const workspace = scratch({ 'd/a': '1', 'e/a': '2' });
    const earlier = await settled(workspace);
    chmodSync(join(workspace, 'd/a'), 0o755);
    writeFiles(workspace, { '.gitignore': 'e', 'e/a': '3', 'e/b': '4' });
    const later = await settled(workspace, { earlier });
    expect([...changesBetween(earlier, later).keys()]).to.deep.equal(['d/a', 'e/a', '.gitignore']);
  });

  it('stores again what was deleted, or left empty by a power cut', async () => {
    const files = { 'd/a': '1', 'e/a': '2' };
    const workspace = scratch(files);
    await settled(workspace);
    const earlier = await settled(workspace);
    const folder = join(objectsFolder(workspace), earlier.files.folders.get('d/').object);
    const harms = [
      () => truncateSync(folder),
      () => truncateSync(knownFile(workspace), statSync(knownFile(workspace)).size >> 1),
      () => rmSync(join(workspace, '.moss/checkpoints'), { recursive: true }),
    ];
    for (const harm of harms) {
      harm();
      expect(textsIn(workspace, reopened(workspace, await settled(workspace, { earlier })))).to.deep.equal(
        files,
      );
    }
  });

  it('compares a snapshot of format 1 with a new one, and knows what each needs', async () => {
    const workspace = scratch({ 'd/a': '1', 'd/b': '2', 'e/a': '3' });
    const first = await settled(workspace, { named: ['gone'] });
    const stored = { version: 1, files: [...first.files].reverse(), skipped: [...first.skipped] };
    const old = storeObject(workspace, Buffer.from(JSON.stringify(stored)));
    writeFiles(workspace, { 'd/a': '4', gone: '5' });
    const later = await settled(workspace, { earlier: loadSnapshot(workspace, old) });
    const used = objectsOf(workspace, [old, saveSnapshot(workspace, later)]);
    for (const name of readdirSync(objectsFolder(workspace)))
      if (!used.has(name)) rmSync(join(objectsFolder(workspace), name));

    const earlier = loadSnapshot(workspace, old);
    expect([...changesBetween(earlier, later).keys()]).to.deep.equal(['d/a', 'gone']);
    expect(textsIn(workspace, earlier)).to.include({ 'd/a': '1', 'e/a': '3' });
    expect(textsIn(workspace, reopened(workspace, later))).to.include({ 'd/a': '4', 'e/a': '3' });
  });
});
