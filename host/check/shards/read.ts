// A shard's folder, which came from another machine. Its hashes show damage, but anyone can compute them, so all
// that becomes a path or a count here is validated first.
import { lstatSync, readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import * as z from 'zod';
import { messageOf } from '../../../shared/error.ts';
import { type EntryOf, lastEntry } from '../../ledger/events.ts';
import { SHARD_FORMAT } from '../../ledger/events/shards.ts';
import { MEASUREMENTS } from '../../ledger/files.ts';
import { foldRecord } from '../../ledger/fold.ts';
import { decodeLog, LOG_FILE, LOG_FORMAT } from '../../ledger/log.ts';
import type { StoredRun } from '../../ledger/store.ts';
import { MOST_REPEATS, MOST_ROUNDS, MOST_VARIANTS } from '../plan/options.ts';
import { MOST_SHARDS } from './split.ts';

const LARGEST_LOG_MIB = 256;
const MOST_BOARDS = 10_000;
const RUN_ID = /^\d{8}-\d{6}-\w{1,32}$/;

/** One run of one shard. A scheduler's retry makes a second. */
export interface Attempt extends StoredRun {
  shard: EntryOf<'shard_planned'>;
  /** The log's whole lines, and the hash over them. */
  log: Buffer;
  hash: string;
  /** Why none of its measurements can be used. */
  damage?: string;
}

/** A run that is no shard has neither an attempt nor a problem. */
export interface Found {
  dir: string;
  attempt?: Attempt;
  problem?: string;
}

const isPlain = (path: string): boolean =>
  !/[\0-\x1f\\]/.test(path) && path.split('/').every((part) => !/^[. ]*$/.test(part));
const device = z.string().refine((id) => isPlain(id) && !id.includes('/'));
const repeat = z.int().min(1).max(MOST_REPEATS);
const variables = z.record(z.string(), z.string());
const files = z.array(z.object({ path: z.string().refine(isPlain), sha256: z.string() }));
const check = z.object({
  name: z.string(),
  dir: z.string(),
  env: variables,
  expect: z.array(z.string()).min(1),
});

const header = z
  .object({
    index: z.int().min(1),
    count: z.int().max(MOST_SHARDS),
    check,
    file: z.string().optional(),
    devices: z.array(device).min(1).max(MOST_BOARDS),
    plan: z
      .discriminatedUnion('kind', [
        z.object({ kind: z.literal('repeat'), repeat }),
        z.object({
          kind: z.literal('sweep'),
          repeat,
          variants: z.array(variables).min(1).max(MOST_VARIANTS),
        }),
        z.object({ kind: z.literal('baseline'), looks: z.tuple([repeat]) }),
      ])
      .optional(),
  })
  .refine(({ index, count }) => index <= count);

const SHAPES = new Map<string, z.ZodType>(
  Object.entries({
    round_started: z.object({
      round: z.int(),
      check,
      devices: z.array(device),
      definedBy: z.literal('user'),
      step: z.object({ index: z.int().min(0).max(MOST_ROUNDS), label: z.string() }).optional(),
    }),
    measurement_prepared: z.object({ device, board: z.object({}) }),
    notice: z.object({ text: z.string() }),
    measurement_judged: z
      .object({
        round: z.int(),
        device,
        folder: z.string(),
        files,
        bars: z.array(z.array(z.int())).optional(),
      })
      .refine((one) => one.folder === `${MEASUREMENTS}/${one.round}-${one.device}`)
      .refine((one) => one.files.every(({ path }) => path.startsWith(`${one.folder}/`))),
    measurement_failed: z.object({ reason: z.string(), exitCode: z.int().min(1).max(255) }),
    evidence_handed: z.never(),
    shards_merged: z.never(),
    run_ended: z.object({ reason: z.string(), files: files.optional() }),
  }),
);

/** A link could lead to any file of this machine, and reading a pipe would never end. */
function oddFileIn(dir: string, folder = ''): string | undefined {
  for (const item of readdirSync(join(dir, folder), { withFileTypes: true })) {
    const path = folder + item.name;
    if (item.isFile() || /^owner\.\d+$/.test(path)) continue;
    const odd = item.isDirectory() ? oddFileIn(dir, `${path}/`) : path;
    if (odd !== undefined) return odd;
  }
  return undefined;
}

function readLogBytes(dir: string): Buffer {
  const stats = lstatSync(join(dir, LOG_FILE), { throwIfNoEntry: false });
  if (!stats?.isFile()) throw new Error(`${LOG_FILE} is ${stats ? 'not a plain file' : 'missing'}.`);
  if (stats.size > LARGEST_LOG_MIB * 2 ** 20) throw new Error(`${LOG_FILE} is over ${LARGEST_LOG_MIB} MiB.`);
  return readFileSync(join(dir, LOG_FILE));
}

function attemptIn(dir: string): Attempt | undefined {
  const bytes = readLogBytes(dir);
  const named = /\n\{"type":"shard_planned","format":\d+,"runId":"([^"]+)"/.exec(
    bytes.toString('latin1', 0, 2 ** 20),
  );
  const id = named?.[1] ?? basename(dir);
  const { entries, hash, length, damagedLine } = decodeLog(bytes, id);
  const ending = bytes.includes('\r\n') ? ' Its line ends were changed to CRLF on the way.' : '';
  const broken = damagedLine && `Line ${damagedLine} of ${LOG_FILE} is not as moss wrote it.${ending}`;
  const [start] = entries;
  const shard = lastEntry(entries.slice(0, 2), 'shard_planned');
  const record = foldRecord(id, entries);
  if (!record || start?.type !== 'run_started') throw new Error(broken || `${LOG_FILE} holds no run.`);
  if (!shard && broken) throw new Error(broken);
  if (!shard) return undefined;
  if (start.format > LOG_FORMAT || shard.format > SHARD_FORMAT)
    throw new Error('It is from a newer moss. Upgrade moss to merge it.');
  if (!RUN_ID.test(id) || record.kind !== 'check' || !header.safeParse(shard).success)
    throw new Error(`Line 2 of ${LOG_FILE} does not describe a shard.`);
  const misshapen = entries.findIndex((entry) => SHAPES.get(entry.type)?.safeParse(entry).success === false);
  const odd = oddFileIn(dir);
  const damage =
    broken ||
    (misshapen >= 0 && `Line ${misshapen + 1} of ${LOG_FILE} is not one that a shard writes.`) ||
    (odd && `${odd} is not a plain file.`) ||
    undefined;
  return { id, dir, entries, record, shard, log: bytes.subarray(0, length), hash, damage };
}

export function readShard(dir: string): Found {
  try {
    return { dir, attempt: attemptIn(dir) };
  } catch (error) {
    return { dir, problem: messageOf(error) };
  }
}
