// The rounds of the whole check, and where in them each round of a shard belongs.
import type { Check } from '../../../shared/check/check.ts';
import { entriesOf } from '../../ledger/events.ts';
import type { Round } from '../../ledger/events/check.ts';
import type { Plan } from '../../ledger/events/plan.ts';
import { type Schedule, setsOf, stepAt, turnAt } from '../plan/variants.ts';
import { isSameCheck } from './identity.ts';
import type { Attempt } from './read.ts';
import { partOf, variantKey } from './split.ts';

/** A round of the merged run. Rounds of shards that have its key are parts of it. */
export interface Slot extends Pick<Round, 'check' | 'step' | 'hasBaseline'> {
  key: string;
  set?: Record<string, string>;
}

const withSet = (check: Check, set: Slot['set']): Check => ({ ...check, env: { ...check.env, ...set } });

function turnOf(plan: Schedule, index: number): Pick<Slot, 'key' | 'set'> {
  const { variant, number } = turnAt(plan, index);
  const set = setsOf(plan)[variant] ?? {};
  return { key: `${variantKey(set)} ${number}`, set };
}

function placeOf(plan: Plan | undefined, step: Round['step']): Pick<Slot, 'key' | 'set'> {
  if (!plan) return { key: '' };
  const { index = 0, isBaseline = false } = step ?? {};
  return plan.kind === 'baseline' ? { key: `${index} ${isBaseline}` } : turnOf(plan, index);
}

export function roundsOf({ shard, entries }: Attempt): Map<string, Round> {
  const { plan } = partOf(shard, shard);
  return new Map(entriesOf(entries, 'round_started').map((round) => [placeOf(plan, round.step).key, round]));
}

/** Why its rounds are not the part of the check that it names, if they are not. */
export function strayRound(attempt: Attempt): string | undefined {
  const { shard, entries } = attempt;
  const { devices, plan } = partOf(shard, shard);
  const rounds = entriesOf(entries, 'round_started');
  const isOwn = ({ check, step, devices: measured }: Round): boolean =>
    measured.join() === devices.join() &&
    step?.of === plan?.kind &&
    (step?.isBaseline
      ? plan?.kind === 'baseline'
      : isSameCheck(check, withSet(shard.check, placeOf(plan, step).set)));
  const stray = rounds.find((round) => !isOwn(round));
  if (stray) return `Round ${stray.round} is not this shard's part of the check.`;
  return roundsOf(attempt).size < rounds.length ? 'It holds a round twice.' : undefined;
}

/** A repeat or a comparison that all shards ended early has only the rounds that they began. */
export function slotsOf(check: Check, plan: Plan | undefined, attempts: Attempt[]): Slot[] {
  if (!plan) return [{ key: '', check }];
  const [longest = []] = attempts.map((one) => [...roundsOf(one)]).toSorted((a, b) => b.length - a.length);
  if (plan.kind !== 'baseline') {
    const length = plan.kind === 'sweep' ? plan.variants.length * plan.repeat : Math.max(1, longest.length);
    return Array.from({ length }, (_, index) => {
      const turn = turnOf(plan, index);
      return { ...turn, check: withSet(check, turn.set), step: stepAt(plan, index) };
    });
  }
  if (longest.length === 0)
    return [{ key: '', check, step: { of: plan.kind, index: 0, label: 'new build' } }];
  return longest.map(([key, { step, hasBaseline, check: old }]) => ({
    key,
    step,
    hasBaseline,
    check: step?.isBaseline ? old : check,
  }));
}
