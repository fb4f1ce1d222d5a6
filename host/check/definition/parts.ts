// The rules for a check's several commands: which keys go together, and what they may be called.
import { type Check, CheckError, SMALLEST } from '../../../shared/check/check.ts';
import { probesOf, processesOf } from '../../../shared/check/commands.ts';
import { FRAME } from '../../../shared/parsers/format.ts';
import { BOARD_METRICS, METRIC_NAME } from '../../../shared/parsers/metrics.ts';

const WORKLOAD_KEYS = ['attach', 'processes', 'run'] as const;

/** What these print is no result of the workload's. */
export const STEPS_IN_LOG = new Set(['build', 'before', 'ready', 'moss']);

export function requireOneWorkload(check: Pick<Check, (typeof WORKLOAD_KEYS)[number]>): void {
  const [first, second] = WORKLOAD_KEYS.filter((key) => check[key] !== undefined);
  if (first === undefined) throw new CheckError(['run'], '"run" is missing.', SMALLEST);
  if (second === undefined) return;
  throw new CheckError(
    [second],
    `"${second}" cannot stand beside "${first}": each says what is measured.`,
    first === 'processes' ? 'Give that command a name under "processes".' : 'Keep one of them.',
  );
}

export function validateAttach(check: Check, isTimed: boolean): void {
  if (!check.attach) return;
  const key = Object.keys(check).find(
    (name) => /^(deploy|build|hostBuild)$/.test(name) && Reflect.get(check, name),
  );
  if (key !== undefined) {
    const problem = `"${key}" cannot stand beside "attach": the process that is running would not be that build.`;
    throw new CheckError([key], problem, 'Remove it, or start the program with "run".');
  }
  if (!isTimed) {
    const problem = 'A process that moss attaches to does not end, so the check needs a length.';
    throw new CheckError(['attach'], problem, 'Add "duration: 10s", or "for 10s" to a criterion.');
  }
}

/** Criteria ignore letter case, so names that differ only in it would be one series. */
export function requireDistinctNames(check: Check): void {
  const names = [...processesOf(check), ...probesOf(check)].map(({ name }) =>
    name.normalize('NFKC').toLowerCase(),
  );
  const step = names.find((name) => STEPS_IN_LOG.has(name));
  if (check.same && step !== undefined) {
    const problem = `In the log "${step}" stands for a step of moss's own, whose lines "same:" does not compare.`;
    throw new CheckError([check.processes ? 'processes' : 'probe'], problem, 'Choose another name.');
  }
  const twice = names.find((name, index) => names.indexOf(name) < index);
  if (twice === undefined) return;
  const key = check.processes ? 'processes' : 'probe';
  throw new CheckError([key], `Two processes or probes are called "${twice}".`, 'Rename one of them.');
}

export function validateResults({ results }: Check): void {
  const seen = new Set<string>();
  for (const written of Object.keys(results?.metrics ?? {})) {
    const [name, path] = [written.toLowerCase(), ['results', 'metrics', written]];
    if (!METRIC_NAME.test(name) || name === FRAME || BOARD_METRICS.has(name) || seen.has(name)) {
      const next = "Use letters, digits and _, and no name twice or of the board's own metrics.";
      throw new CheckError(path, `"${written}" cannot name a result.`, next);
    }
    seen.add(name);
  }
}
