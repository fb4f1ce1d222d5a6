// A figure that the sealed scorer gave for the untouched build must come from it still, and not from the model's code.
import { FPS, FRAME, isMeasurement } from '../../../shared/parsers/format.ts';
import { type Rules, supplyOf } from '../../check/definition/criteria.ts';
import { readMeasurement } from '../../check/evidence/evidence.ts';
import type { RoundResult } from '../../check/round.ts';
import type { Run } from '../../ledger/run.ts';
import { untouchedRound } from '../baseline.ts';

const rulesIn = (run: Run, round: RoundResult | undefined): Rules[] =>
  round?.boards.flatMap(({ evidence }) => (evidence ? readMeasurement(run.dir, evidence).rules : [])) ?? [];

const isScored = (rules: Rules, metric: string): boolean => supplyOf(rules, metric).source === 'after';

function isTakenOver(rules: Rules, metric: string): boolean {
  const timed = rules.after?.timed ?? [];
  return !isScored(rules, metric) && (timed.includes(metric) || (metric === FPS && timed.includes(FRAME)));
}

/** Why this round cannot pass, if the workload now speaks in the scorer's place. */
export function scorerBypassed(run: Run, now: RoundResult): string | undefined {
  if (!now.round.check.after) return undefined;
  const scored = rulesIn(run, untouchedRound(run.entries)).flatMap(
    (rules) =>
      rules.after?.printed.filter((metric) => isMeasurement(metric) && isScored(rules, metric)) ?? [],
  );
  const latest = rulesIn(run, now);
  const taken = scored.find((metric) => latest.some((rules) => isTakenOver(rules, metric)));
  return (
    taken &&
    `The after command gave ${taken} for the untouched build, and now it comes from the workload itself. Leave that name to the after command.`
  );
}
