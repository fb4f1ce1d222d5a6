// The commands that a check runs on a board.
import type { ParserSpec } from '../parsers/parser.ts';
import type { Check } from './check.ts';

/** A command whose output is parsed. Its name is empty if it is the only process, or the only probe. */
export interface Part {
  name: string;
  run: string;
  parser: ParserSpec;
  /** Of a probe that is meant to give figures without the workload, as a power meter does. */
  ambient?: boolean;
}

export function probesOf({ probe = [] }: Pick<Check, 'probe'>): Part[] {
  const probes = [probe].flat();
  return probes.map((one, index) => ({ name: probes.length > 1 ? `probe${index + 1}` : '', ...one }));
}

export function processesOf({ processes = [], parser }: Pick<Check, 'processes' | 'parser'>): Part[] {
  return processes.map((one) => ({ parser, ...one }));
}

export type Commands = Pick<Check, 'before' | 'run' | 'processes' | 'attach' | 'ready' | 'probe' | 'after'>;

/** The commands that set the workload up and judge it, by their keys. */
export function judgingCommandsOf(
  check: Commands,
): { key: 'before' | 'ready' | 'probe' | 'after'; run: string }[] {
  return [
    ...(['before', 'ready', 'after'] as const).flatMap((key) => (check[key] ? { key, run: check[key] } : [])),
    ...probesOf(check).map(({ run }) => ({ key: 'probe' as const, run })),
  ];
}

/** Every command but the build. */
export function commandsAfterBuild(check: Commands): string[] {
  const all = [check, ...(check.processes ?? []), ...judgingCommandsOf(check)];
  return all.flatMap(({ run }) => run ?? []);
}

/** What is measured, for a reader. */
export function describeWorkload({ run, processes = [], attach }: Commands): string {
  if (attach)
    return `the running ${attach.app ? `app ${attach.app}` : attach.unit ? `unit ${attach.unit}` : `process ${attach.pid}`}`;
  return run ?? processes.map((one) => `${one.name}: ${one.run}`).join('; ');
}

export function describeProbes(check: Check): string | undefined {
  const probes = probesOf(check).map(({ name, run }) => (name ? `${name}: ${run}` : run));
  return probes.join('; ') || undefined;
}
