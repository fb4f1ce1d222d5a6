// A job's folder. It is all that agents share, so any version can list, read, stop or clean up another's job.
import { appendFileSync, existsSync, mkdirSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Exit, MossError, refuse } from '../../shared/error.ts';
import { BOOT_ID, namesIn, readText, uptimeMs, type ProcessMark } from '../proc.ts';
import { type End, type Outcome, type Person, stopped } from './end.ts';
import type { Lineage } from './family.ts';

const FORMAT = 1;
const ID = /^\w[\w.-]{0,99}$/;
/** Taken while the disk has room, so that a job can still say that it filled up. */
const END_RESERVE = ' '.repeat(4000);

/** Each kind is counted apart, so that no number of commands or checks pushes out a result that nobody has yet. */
const KEPT = {
  plain: { count: 50, bytes: 64 * 2 ** 20 },
  measured: { count: 50, bytes: 2 ** 30 },
  uncollected: { count: 1000, bytes: 4 * 2 ** 30 },
};
const KEPT_AT_LEAST_MS = 60_000;

export interface Header {
  version: number;
  id: string;
  /** Rises with each job, and orders them whatever the date does. */
  number: number;
  command: string;
  label: string;
  startedBy?: Person | null;
  cwd: string;
  isMeasurement: boolean;
  uptimeMs: number;
  owner: ProcessMark;
}

/** Nothing for a file that a power cut or a full disk has left unfinished. */
function parsed<T>(text: string): T | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function ageOf(header: Header): number | undefined {
  return header.owner.bootId === BOOT_ID ? uptimeMs() - header.uptimeMs : undefined;
}

export class JobStore {
  readonly agentFolder: string;
  readonly #root: string;
  /** By folder. A header never changes, and every check goes through all of them twice. */
  #headers = new Map<string, Header>();
  #number: number;

  constructor(agentFolder: string) {
    this.agentFolder = agentFolder;
    this.#root = join(agentFolder, 'jobs');
    this.#number = this.headers().at(-1)?.number ?? 0;
  }

  folderOf(id: string): string {
    if (ID.test(id)) return join(this.#root, id);
    refuse(`"${id.slice(0, 120)}" is not a job's id.`);
  }

  has(id: string): boolean {
    return existsSync(this.folderOf(id));
  }

  /** Nothing if another agent has just made the same job. */
  create(fields: Omit<Header, 'version' | 'number' | 'uptimeMs'>): Header | undefined {
    const folder = this.folderOf(fields.id);
    if (mkdirSync(folder, { recursive: true, mode: 0o700 }) === undefined) return undefined;
    const header = { version: FORMAT, number: ++this.#number, uptimeMs: uptimeMs(), ...fields };
    try {
      writeFileSync(join(folder, 'end.reserve'), END_RESERVE);
      if (fields.isMeasurement) writeFileSync(join(folder, 'uncollected'), '');
      writeFileSync(join(folder, 'job.json'), JSON.stringify(header), { flush: fields.isMeasurement });
    } catch (error) {
      rmSync(folder, { recursive: true, force: true });
      throw error;
    }
    return header;
  }

  header(id: string): Header {
    const header = this.#readHeader(this.folderOf(id));
    if (!header) refuse(`The board has no job ${id}.`, 'List them: moss device jobs');
    if (header.version <= FORMAT) return header;
    throw new MossError(Exit.device, `Job ${id} was written by a newer moss.`, { next: 'Upgrade moss.' });
  }

  /** Oldest first, without those of a newer format. */
  headers(): Header[] {
    const known = this.#headers;
    this.#headers = new Map();
    for (const id of namesIn(this.#root)) {
      const header = known.get(id) ?? this.#readHeader(join(this.#root, id));
      if (header) this.#headers.set(id, header);
    }
    return [...this.#headers.values()]
      .filter(({ version }) => version <= FORMAT)
      .toSorted((a, b) => a.number - b.number || a.uptimeMs - b.uptimeMs);
  }

  end(id: string): End | undefined {
    return parsed(readText(join(this.folderOf(id), 'end.json')));
  }

  /** The date at which the last measurement in this folder ended, or 0. */
  lastMeasuredIn(cwd: string): number {
    const last = this.headers().findLast((header) => header.isMeasurement && header.cwd === cwd);
    const end = last && statSync(join(this.folderOf(last.id), 'end.json'), { throwIfNoEntry: false });
    return end?.mtimeMs ?? 0;
  }

  writeEnd({ id, isMeasurement }: Header, end: End): void {
    const reserve = join(this.folderOf(id), 'end.reserve');
    const flag = existsSync(reserve) ? 'r+' : 'w';
    writeFileSync(reserve, JSON.stringify(end).padEnd(END_RESERVE.length), { flag, flush: isMeasurement });
    renameSync(reserve, join(this.folderOf(id), 'end.json'));
  }

  addLineage(id: string, lineage: Lineage): void {
    appendFileSync(join(this.folderOf(id), 'children.jsonl'), `${JSON.stringify(lineage)}\n`);
  }

  lineages(id: string): Lineage[] {
    const lines = readText(join(this.folderOf(id), 'children.jsonl')).split('\n');
    return lines.flatMap((line) => parsed<Lineage>(line) ?? []);
  }

  /** A host writes this file too, where no agent answers. */
  requestStop(id: string, by: Person | null): void {
    writeFileSync(join(this.folderOf(id), 'stop'), JSON.stringify(by));
  }

  /** How the job is to end, if that has been asked for. */
  requestedStop(header: Header): Outcome | undefined {
    const path = join(this.folderOf(header.id), 'stop');
    return existsSync(path) ? stopped(parsed(readText(path)), header.startedBy) : undefined;
  }

  /** A host has been sent the whole of this measurement. */
  markCollected(id: string): void {
    rmSync(join(this.folderOf(id), 'uncollected'), { force: true });
  }

  /** Removes the oldest ended jobs. The newest of each kind stays, whatever its size. */
  prune(isInUse: (id: string) => boolean): void {
    const used = {
      plain: { count: 0, bytes: 0 },
      measured: { count: 0, bytes: 0 },
      uncollected: { count: 0, bytes: 0 },
    };
    for (const header of this.headers().toReversed()) {
      const end = this.end(header.id);
      if (!end) continue;
      const folder = this.folderOf(header.id);
      const isAwaited = end.kind !== 'STOPPED' && existsSync(join(folder, 'uncollected'));
      const collectedKind = header.isMeasurement ? 'measured' : 'plain';
      const kind = isAwaited ? 'uncollected' : collectedKind;
      const total = used[kind];
      total.count++;
      for (const name of namesIn(folder)) {
        total.bytes += statSync(join(folder, name), { throwIfNoEntry: false })?.size ?? 0;
      }
      const fits = total.count === 1 || (total.count <= KEPT[kind].count && total.bytes <= KEPT[kind].bytes);
      const isFresh = (ageOf(header) ?? Infinity) - end.timeMs < KEPT_AT_LEAST_MS;
      if (!fits && !isFresh && !isInUse(header.id)) rmSync(folder, { recursive: true, force: true });
    }
  }

  #readHeader(folder: string): Header | undefined {
    return parsed(readText(join(folder, 'job.json')));
  }
}
