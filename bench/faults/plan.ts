// What a seed stands for. Seeds go round the tables below, and all else about a case is drawn from its seed.
import { createHash } from 'node:crypto';

export const PROVIDER_ERRORS = ['cut', 'silence', 'early end', 'error event', 'garbage', 'overload'] as const;

export type WorkName = 'deploy' | 'check' | 'goal' | 'copy';
export type Moment =
  | 'login'
  | 'install'
  | 'upload'
  | 'delta'
  | 'resume'
  | 'health'
  | 'build'
  | 'run'
  | 'collect'
  | 'turn';
export type ProviderError = (typeof PROVIDER_ERRORS)[number];
export type FaultName =
  | 'link cut'
  | 'link stalled'
  | 'host killed'
  | 'agent killed'
  | 'board rebooted'
  | 'board disk full'
  | 'host disk full'
  | 'provider error'
  | UploadFault;
type UploadFault = 'basis damaged' | 'basis pruned' | 'part deleted';

interface Kind {
  work: WorkName;
  fault: FaultName;
  moment: Moment;
  providerError?: ProviderError;
}

export interface Plan extends Kind {
  seed: number;
  /** The right verdict. */
  truth: 'pass' | 'fail';
  /** From `least` to `most`. One seed and one name always give the same. */
  draw: (name: string, least: number, most: number) => number;
  toss: (name: string) => boolean;
}

const MOMENTS: Record<Exclude<WorkName, 'copy'>, Moment[]> = {
  deploy: ['login', 'install', 'upload', 'health'],
  check: ['login', 'install', 'upload', 'build', 'run', 'collect'],
  goal: ['turn', 'upload', 'run'],
};

/** When a fault would have nothing to strike. */
const HARMLESS_AT: Record<Exclude<FaultName, 'provider error' | UploadFault>, Moment[]> = {
  'link cut': ['turn'],
  'link stalled': ['turn'],
  'host killed': [],
  'agent killed': ['turn', 'install'],
  'board rebooted': ['turn'],
  'board disk full': ['turn', 'login', 'collect'],
  'host disk full': ['login', 'install'],
};

const keysOf = <Key extends string>(table: Record<Key, unknown>): Key[] =>
  Object.keys(table).filter((key): key is Key => key in table);

export const KINDS: Kind[] = [
  ...keysOf(MOMENTS).flatMap((work) =>
    MOMENTS[work].flatMap((moment) =>
      keysOf(HARMLESS_AT)
        .filter((fault) => !HARMLESS_AT[fault].includes(moment))
        // A deploy writes nothing on the host.
        .filter((fault) => work !== 'deploy' || fault !== 'host disk full')
        .map((fault) => ({ work, fault, moment })),
    ),
  ),
  ...PROVIDER_ERRORS.map((providerError): Kind => ({
    work: 'goal',
    fault: 'provider error',
    moment: 'turn',
    providerError,
  })),
];

/** In the middle of a file that is built on an earlier version, or on what a broken upload left. */
export const UPLOAD_KINDS: Kind[] = (['deploy', 'check'] as const).flatMap((work) => [
  ...(['delta', 'resume'] as const).flatMap((moment) =>
    keysOf(HARMLESS_AT)
      .filter((fault) => fault !== 'host disk full')
      .map((fault) => ({ work, fault, moment })),
  ),
  { work, fault: 'basis damaged', moment: 'delta' },
  { work, fault: 'basis pruned', moment: 'delta' },
  { work, fault: 'part deleted', moment: 'resume' },
]);
/** Seeds from here go round those kinds, so that a seed below stands for what it always has. */
export const FIRST_UPLOAD_SEED = 10_000;

/** Only the disk that takes the copy can fill. */
const COPY_KINDS = (['upload', 'collect'] as const).flatMap((moment) =>
  keysOf(HARMLESS_AT)
    .filter((fault) => fault !== (moment === 'upload' ? 'host disk full' : 'board disk full'))
    .map((fault): Kind => ({ work: 'copy', fault, moment })),
);

/** The first seed of each table of kinds. */
const TABLES: [first: number, kinds: Kind[]][] = [
  [0, KINDS],
  [FIRST_UPLOAD_SEED, UPLOAD_KINDS],
  [20_000, COPY_KINDS],
];

export function seedsOf(rounds: number): number[] {
  const seeds = (first: number, { length }: Kind[]): number[] =>
    Array.from({ length: rounds * length }, (_, index) => first + index);
  return TABLES.flatMap((table) => seeds(...table));
}

export function planFor(seed: number): Plan {
  const [first, kinds] = TABLES.findLast(([start]) => seed >= start) ?? [0, []];
  const turn = seed - first;
  const kind = kinds[turn % kinds.length];
  if (!kind) throw new Error(`${seed} is not a seed.`);
  const draw: Plan['draw'] = (name, least, most) =>
    least + (createHash('sha256').update(`${seed} ${name}`).digest().readUInt32BE() % (most - least + 1));
  // Each kind meets both verdicts in any two rounds.
  const isHealthy =
    kind.work === 'copy' || (Math.floor(turn / kinds.length) + (turn % kinds.length)) % 2 === 0;
  return { ...kind, seed, truth: isHealthy ? 'pass' : 'fail', draw, toss: (name) => draw(name, 0, 1) === 1 };
}

export function titleOf({ work, fault, moment, providerError }: Kind): string {
  return `${work}, ${fault} ${providerError ? `(${providerError})` : `at ${moment}`}`;
}
