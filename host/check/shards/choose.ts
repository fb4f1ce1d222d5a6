// Which of the runs that were found count, and what keeps them from being a whole check.
import { entriesOf } from '../../ledger/events.ts';
import type { MergedShard } from '../../ledger/record.ts';
import { type BoardProgress, progressOf, resultOf } from '../round.ts';
import { buildsOf, listSome, otherQuestion, questionOf } from './identity.ts';
import type { Attempt } from './read.ts';
import { inOrder, nameOf } from './split.ts';

export interface Choice {
  /** One of the shards that most others agree with. */
  model: Attempt;
  /** For each shard from the first, its usable runs. The first of them counts. */
  attempts: Attempt[][];
  shards: MergedShard[];
  problems: string[];
}

export const hasEnded = ({ entries, record }: Attempt): boolean =>
  entries.at(-1)?.type === 'run_ended' && (record.verdict !== null || record.status === 'completed');

/** Also where it was killed before it could say so. */
const hasFailed = ({ entries, record }: Attempt): boolean =>
  record.verdict === 'fail' ||
  record.comparison.some(({ result }) => result === 'worse') ||
  entriesOf(entries, 'round_started').some(
    (round) => !round.step?.isBaseline && resultOf(entries, round).verdict === 'fail',
  );

/** The board had the build, and then gave no PASS or was lost. A build that hangs its board looks just so. */
export const isInDoubt = ({ prepared, judged, failed }: BoardProgress): boolean =>
  judged ? judged.verdict !== 'pass' : prepared !== undefined && failed !== undefined;

const hasDoubt = ({ entries, record }: Attempt): boolean =>
  (record.verdict === 'inconclusive' && record.status !== 'incomplete') ||
  entriesOf(entries, 'round_started').some(
    ({ round, devices, step }) =>
      !step?.isBaseline && devices.some((device) => isInDoubt(progressOf(entries, round, device))),
  );

/** The newest that came furthest. A comparison's runs are pairs, so there an attempt that tells against is taken whole. */
function ranked(attempts: Attempt[]): Attempt[] {
  const merit = (one: Attempt): number =>
    (one.shard.plan?.kind === 'baseline' ? 8 * Number(hasFailed(one)) + 4 * Number(hasDoubt(one)) : 0) +
    (hasEnded(one) ? 1 + Number(one.record.status !== 'incomplete') : 0);
  return attempts.toSorted((a, b) => merit(b) - merit(a) || inOrder(b.id, a.id));
}

/** The first of those whose key most shards have. */
function commonest(attempts: Attempt[], keyOf: (one: Attempt) => string): Attempt | undefined {
  const groups = new Map<string, Attempt[]>();
  for (const one of attempts) {
    const key = keyOf(one);
    groups.set(key, [...(groups.get(key) ?? []), one]);
  }
  const size = (group: Attempt[]): number => new Set(group.map(({ shard }) => shard.index)).size;
  return [...groups.values()].toSorted((a, b) => size(b) - size(a))[0]?.[0];
}

const shortened = (build: string): string => build.replace(/([\da-f]{12})[\da-f]+$/, '$1');

function otherBuild(one: Attempt, wanted: string | undefined): string | undefined {
  const { check, count } = one.shard;
  const [build, second] = buildsOf(one);
  if (build === undefined || wanted === undefined) return undefined;
  if (second !== undefined) return 'measured more than one build.';
  if (build !== wanted) {
    const hint = check.hostBuild
      ? ' Its hostBuild may give other bytes each time: build once, for all shards.'
      : '';
    return `is of another build: ${shortened(build)}, and not ${shortened(wanted)}.${hint}`;
  }
  return check.deploy === undefined && one.record.commit?.dirty && count > 1
    ? 'deployed nothing and had uncommitted changes, so its build is unknown. Commit them, or add "deploy:".'
    : undefined;
}

/** A copy of a run, or one that was taken before the run went on, adds nothing to it. */
function withoutCopies(all: Attempt[]): Attempt[] {
  const longestFirst = all.toSorted((a, b) => b.log.length - a.log.length);
  const isIn = (one: Attempt, other: Attempt): boolean =>
    other.id === one.id && !other.damage && other.log.subarray(0, one.log.length).equals(one.log);
  return longestFirst
    .filter((one, at) => one.damage || !longestFirst.slice(0, at).some((other) => isIn(one, other)))
    .toSorted((a, b) => a.shard.index - b.shard.index || inOrder(a.id, b.id));
}

/** Undefined where no shard was found. */
export function chooseAmong(found: Attempt[]): Choice | undefined {
  const all = withoutCopies(found);
  const whole = all.filter(({ damage }) => !damage);
  const asked = commonest(whole.length > 0 ? whole : all, questionOf);
  if (!asked) return undefined;
  const built = whole.filter((one) => !otherQuestion(one, asked) && buildsOf(one).length > 0);
  const model = commonest(built, (one) => buildsOf(one).join()) ?? asked;
  const [build] = model.damage ? [] : buildsOf(model);
  const problems: string[] = [];
  const usable = all.filter((one) => {
    const flaw = one.damage
      ? `does not verify: ${one.damage}`
      : (otherQuestion(one, model) ?? otherBuild(one, build));
    if (flaw) problems.push(`Shard ${nameOf(one.shard)} (run ${one.id}) ${flaw}`);
    return !flaw;
  });
  const { count } = model.shard;
  const attempts = Array.from({ length: count }, (_, at) =>
    ranked(usable.filter(({ shard }) => shard.index === at + 1)),
  );
  const missing = attempts
    .map((_, at) => nameOf({ index: at + 1, count }))
    .filter((name) => !all.some(({ shard }) => nameOf(shard) === name));
  if (missing.length > 0)
    problems.push(
      missing.length > 1 ? `Shards ${listSome(missing)} are missing.` : `Shard ${missing[0]} is missing.`,
    );
  for (const [first] of attempts) {
    if (first && !hasEnded(first))
      problems.push(`Shard ${nameOf(first.shard)} (run ${first.id}) is unfinished.`);
  }
  const shards = all.map((one): MergedShard => {
    const { index, count: of } = one.shard;
    const counts = attempts[index - 1]?.[0] === one;
    const use = counts ? 'counted' : usable.includes(one) ? 'replaced' : 'refused';
    const verdict = use !== 'refused' && hasEnded(one) ? one.record.verdict : null;
    return { index, count: of, runId: one.id, hash: one.hash, verdict, use };
  });
  return { model, attempts, shards, problems };
}
