// A folder is copied to the board (at "upload") or from it (at "collect"), and struck in the middle of a large file.
import { createCipheriv, createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from '../../test/support/scratch.ts';
import { PAYLOAD_BYTES } from './gate.ts';
import type { Plan } from './plan.ts';
import { DEVICE } from './rig.ts';
import type { Setting, Work } from './work.ts';

/** Larger than all that can be under way when the fault strikes, so that a full disk is met. */
const MODEL_BYTES = 4 * PAYLOAD_BYTES;
const FIRST_BYTES = 20_000;
const DRAFT = /\.moss-part$/;

/** It does not compress, so it takes as long on the cable as its size says. */
function noise({ seed }: Plan, name: string, bytes: number): Buffer {
  const key = createHash('sha256').update(`${seed} ${name}`).digest();
  return createCipheriv('aes-256-ctr', key, Buffer.alloc(16)).update(Buffer.alloc(bytes));
}

function contentsOf(folder: string): Map<string, Buffer> {
  const contents = new Map<string, Buffer>();
  for (const name of existsSync(folder) ? readdirSync(folder) : []) {
    try {
      contents.set(name, readFileSync(join(folder, name)));
    } catch {
      // A draft has just taken its name.
    }
  }
  return contents;
}

export async function prepareCopy({ rig, plan, workspace, moss }: Setting): Promise<Work> {
  const toBoard = plan.moment === 'upload';
  // Both are on the small disks.
  const onBoard = join(rig.board.folder, 'copies');
  const [from, to] = toBoard ? [workspace, onBoard] : [onBoard, workspace];
  const files: Record<string, Buffer> = {
    'a first.bin': noise(plan, 'first', FIRST_BYTES),
    'model.bin': noise(plan, 'model', MODEL_BYTES),
    '最后.txt': Buffer.from('last'),
  };
  // Half of the cases replace an older model, and half make the folder.
  const old = plan.toss('old') ? noise(plan, 'old', MODEL_BYTES) : undefined;
  rmSync(rig.outside(onBoard), { recursive: true, force: true });
  writeFiles(rig.outside(join(from, 'app')), files);
  writeFiles(rig.outside(to), old ? { 'app/model.bin': old } : { other: '' });
  const [source, target] = [join(from, 'app'), old ? to : join(to, 'app')];
  const paths = toBoard ? [source, `${DEVICE}:${target}`] : [`${DEVICE}:${source}`, target];
  const landed = rig.outside(join(to, 'app'));

  const seen = new Set<string>();
  function look(): void {
    const contents = contentsOf(landed);
    if (old && !contents.has('model.bin')) seen.add('For a time there was no model.');
    for (const [name, content] of contents) {
      const isWhole = files[name]?.equals(content) || (name === 'model.bin' && old?.equals(content));
      if (!isWhole && !DRAFT.test(name)) seen.add(`For a time ${name} was not a whole file.`);
    }
  }
  const watch = setInterval(look, 20);

  const { cable } = rig.board;
  const carried = (): number => (toBoard ? cable.sentBytes : cable.receivedBytes);
  /** What the second command may send: all that had not arrived, and some for SSH. */
  let limit: { from: number; bytes: number } | undefined;
  const copy = (): ReturnType<typeof moss> => moss(['device', 'cp', ...paths]);

  function problemsOfSuccess(): string[] {
    const contents = contentsOf(landed);
    const left = [...contents.keys(), ...readdirSync(rig.outside(to))].filter((name) => DRAFT.test(name));
    const sent = limit ? carried() - limit.from : 0;
    return [
      ...Object.entries(files).flatMap(([name, content]) =>
        contents.get(name)?.equals(content) ? [] : `${name} did not arrive.`,
      ),
      ...left.map((name) => `${name} was left behind.`),
      ...(limit && sent > limit.bytes ? [`${sent} bytes travelled, where ${limit.bytes} were enough.`] : []),
    ];
  }

  const mustSurvive = /^(link|agent|board rebooted)/.test(plan.fault);
  return {
    start: copy,
    recover() {
      const arrived = [...contentsOf(landed).values()].filter((content) => !old?.equals(content));
      const arrivedBytes = arrived.reduce((sum, { length }) => sum + length, 0);
      limit = { from: carried(), bytes: MODEL_BYTES + FIRST_BYTES - arrivedBytes + 30_000 };
      return copy();
    },
    mustSurvive,
    async inspect({ code }) {
      look();
      // The link is held, so what was under way for a command that failed may still be on the cable, and would count
      // as the next one's. An answer on the same link comes behind it.
      if (code !== 0 && !mustSurvive) await moss(['device', 'jobs', DEVICE]).done;
      return [...seen, ...(code === 0 ? problemsOfSuccess() : [])];
    },
    async close() {
      clearInterval(watch);
      rmSync(rig.outside(onBoard), { recursive: true, force: true });
    },
  };
}
