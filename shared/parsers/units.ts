// The units that a log, a check file or a criterion may name.

/** Metrics by name, each with the unit that its check says it is printed in. */
export type Units = Readonly<Record<string, string>>;

interface Unit {
  name: string;
  /** The unit that it can be converted to, and how many of those it is. */
  base: string;
  scale: number;
  spelling: RegExp;
}

const TABLE: [name: string, base: string, scale: number, otherSpellings?: string][] = [
  ['fps', 'fps', 1],
  ['Hz', 'fps', 1],
  ['ms', 'ms', 1, 'msecs?|millis|milliseconds?|毫秒'],
  ['us', 'ms', 1e-3, '[µμ]s|[uµμ]secs?|micros|microseconds?|微秒'],
  ['ns', 'ms', 1e-6, 'nsecs?|nanos|nanoseconds?|纳秒'],
  ['s', 'ms', 1000, 'secs?|seconds?|秒'],
  ['min', 'ms', 60_000, 'mins|minutes?|分钟'],
  ['%', '%', 1],
  ['°C', '°C', 1, 'c'],
  ['MHz', 'MHz', 1],
  ['GHz', 'MHz', 1000],
  ['MB', 'MB', 1, 'mib'],
  ['GB', 'MB', 1024, 'gib'],
  ['KB', 'MB', 1 / 1024, 'kib'],
  ['B', 'MB', 1 / 1024 ** 2, 'bytes?'],
  ['bps', 'bps', 1, 'bits?/s'],
  ['kbps', 'bps', 1e3, 'kbits?/s'],
  ['Mbps', 'bps', 1e6, 'mbits?/s'],
  ['Gbps', 'bps', 1e9, 'gbits?/s'],
  ['W', 'W', 1],
  ['mW', 'W', 1e-3],
  ['m', 'm', 1],
  ['cm', 'm', 1e-2],
  ['mm', 'm', 1e-3],
];

const UNITS: Unit[] = TABLE.map(([name, base, scale, others = name]) => {
  return { name, base, scale, spelling: new RegExp(`^(?:${name}|${others})$`, 'i') };
});

export const UNIT_NAMES: readonly string[] = UNITS.map(({ name }) => name);

const find = (written: string): Unit | undefined => UNITS.find(({ spelling }) => spelling.test(written));

/** moss's own spelling of a unit. */
export const unitNamed = (written: string): string | undefined => find(written)?.name;

/** How many of `to` one `from` is; undefined where they measure different things. */
export function scaleBetween(from: string, to: string): number | undefined {
  const [source, target] = [find(from), find(to)];
  return source && source.base === target?.base ? source.scale / target.scale : undefined;
}

export const unitsLike = (unit: string): string[] =>
  UNIT_NAMES.filter((name) => scaleBetween(name, unit) !== undefined);
