// What shards must have in common to be parts of one check.
import type { Check } from '../../../shared/check/check.ts';
import { foldId } from '../../device/registry/id.ts';
import { entriesOf } from '../../ledger/events.ts';
import type { Plan } from '../../ledger/events/plan.ts';
import { describeSet } from '../plan/variants.ts';
import type { Attempt } from './read.ts';
import { inOrder, variantKey } from './split.ts';

const MOST_NAMED = 5;

/** JSON that does not depend on the order of keys. */
const canonical = (value: unknown): string =>
  JSON.stringify(value ?? null, (_, item: unknown) =>
    typeof item === 'object' && item !== null && !Array.isArray(item)
      ? Object.fromEntries(Object.entries(item).toSorted(([a], [b]) => inOrder(a, b)))
      : item,
  );

/** Without the paths of one checkout. The digest stands for what `deploy` names. */
const portable = ({ file: _file, dir: _dir, deploy, ...keys }: Check): object => ({
  ...keys,
  deploy: deploy !== undefined,
});

export const isSameCheck = (a: Check, b: Check): boolean => canonical(portable(a)) === canonical(portable(b));

function termsOf(plan: Plan | undefined): object {
  if (plan?.kind === 'sweep') return { sweep: true, repeat: plan.repeat, objective: plan.objective };
  if (plan?.kind !== 'baseline') return { repeat: plan?.repeat };
  const stored = plan.stored?.map((one) => canonical({ ...one, device: foldId(one.device) })).toSorted();
  const baseline = [plan.revision?.sha, plan.runId, stored, plan.figures, plan.boards];
  return { baseline, threshold: plan.thresholdPercent, repeat: plan.looks };
}

const boardsOf = ({ shard }: Attempt): string[] => shard.devices.map(foldId).toSorted();
const setsOf = ({ shard: { plan } }: Attempt): Record<string, string>[] =>
  plan?.kind === 'sweep' ? plan.variants : [];
const flagsOf = ({ shard }: Attempt): object => ({ ...termsOf(shard.plan), profile: shard.profile ?? false });

/** Equal for shards that were asked the same. */
export const questionOf = (one: Attempt): string =>
  canonical([
    one.shard.count,
    portable(one.shard.check),
    boardsOf(one),
    setsOf(one).map(variantKey).toSorted(),
    flagsOf(one),
  ]);

export function listSome(names: string[]): string {
  const more = names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : '';
  return names.slice(0, MOST_NAMED).join(', ') + more;
}

function otherKeys(a: object, b: object): string {
  const [left, right] = [new Map(Object.entries(a)), new Map(Object.entries(b))];
  const keys = [...new Set([...left.keys(), ...right.keys()])];
  const others = keys.filter((key) => canonical(left.get(key)) !== canonical(right.get(key)));
  return others.map((key) => key.replace(/Ms$/, '')).join(', ');
}

function otherMembers(own: string[], wanted: string[]): string {
  const extra = own.filter((name) => !wanted.includes(name));
  const lacking = wanted.filter((name) => !own.includes(name));
  return [extra.length > 0 && `with ${listSome(extra)}`, lacking.length > 0 && `without ${listSome(lacking)}`]
    .filter(Boolean)
    .join(', ');
}

/** How `one` was asked something else than `model` was. It goes on from the shard's name. */
export function otherQuestion(one: Attempt, model: Attempt): string | undefined {
  if (questionOf(one) === questionOf(model)) return undefined;
  const { count, check } = model.shard;
  if (one.shard.count !== count) return `is of a split into ${one.shard.count}, and not into ${count}.`;
  const keys = otherKeys(portable(one.shard.check), portable(check));
  if (keys) return `is of another check: it differs in ${keys}.`;
  const boards = otherMembers(boardsOf(one), boardsOf(model));
  if (boards) return `is of another set of boards: ${boards}.`;
  const named = (attempt: Attempt): string[] =>
    setsOf(attempt).map((set) => describeSet(JSON.parse(canonical(set))));
  const variants = otherMembers(named(one), named(model));
  if (variants) return `is of another set of variants: ${variants}.`;
  return `was run with other flags: it differs in ${otherKeys(flagsOf(one), flagsOf(model))}.`;
}

export const NO_COMMIT = 'no commit';

/** The digests that it measured, or where nothing is deployed its commit. Empty if it names no build. */
export function buildsOf({ entries, record, shard }: Attempt): string[] {
  const rounds = entriesOf(entries, 'round_started').filter(({ step }) => !step?.isBaseline);
  if (shard.check.deploy === undefined) {
    if (rounds.length === 0) return [];
    return [record.commit ? `commit ${record.commit.sha}` : NO_COMMIT];
  }
  const own = new Set(rounds.map(({ round }) => round));
  const judged = entriesOf(entries, 'measurement_judged').filter(({ round }) => own.has(round));
  return [...new Set(judged.map(({ digest }) => `digest ${digest}`))];
}
