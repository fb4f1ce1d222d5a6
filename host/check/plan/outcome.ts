// What a plan's rounds amount to: a fold over the run's log. The live run and `runs verify` both come through here.
import { Exit } from '../../../shared/error.ts';
import { plural } from '../../../shared/text.ts';
import { lastEntry } from '../../ledger/events.ts';
import type { Baseline, ComparisonTerms, Plan, Planned } from '../../ledger/events/plan.ts';
import { judged } from '../../ledger/outcome.ts';
import type { CriterionResult, Verdict } from '../../ledger/record.ts';
import { type Comparison, comparisonOf, type Log } from '../compare/comparison.ts';
import { differenceOf, ERROR_RATE } from '../compare/statistics.ts';
import { isMixed, isOpen, stepsOf } from '../compare/steps.ts';
import { describeChange } from '../compare/text.ts';
import { formatFigure } from '../definition/criterion-text.ts';
import { rulesOf } from '../definition/check.ts';
import { shortfallOf } from '../definition/criterion.ts';
import { criterionFor } from '../compare/objective.ts';
import type { RoundResult } from '../round.ts';
import { noteOnResults } from '../same/terms.ts';
import { describeSet, type MeasuredVariant, meritOf, type Schedule, variantsIn } from './variants.ts';

export interface PlanResult extends Pick<RoundResult, 'verdict' | 'exitCode' | 'reason' | 'next'> {
  plan: Plan;
  /** Of the runs that the verdict is about, each criterion's worst. */
  criteria: CriterionResult[];
  /** The one of those runs that tells the most. */
  shown?: RoundResult;
  /** A board owes a round its verdict, so resuming goes on. */
  isOpen: boolean;
  variants: MeasuredVariant[];
  comparison?: Comparison;
  /** What a reader of the figures should know. */
  remarks: string[];
}

type Finding = Pick<PlanResult, 'verdict' | 'reason' | 'next'> &
  Partial<Pick<PlanResult, 'exitCode' | 'variants' | 'comparison' | 'remarks'>> & { about: RoundResult[] };

const RANK: Record<Verdict, number> = { pass: 0, inconclusive: 1, fail: 2 };
const MIXED = 'The files changed between the runs, so they are not of one build.';

/** The first that did worst, or the last if all passed. */
const tellingOf = (rounds: RoundResult[]): RoundResult | undefined =>
  rounds.find(({ verdict }) => verdict === 'fail') ??
  rounds.find(({ verdict }) => verdict !== 'pass') ??
  rounds.at(-1);

function worstRows(rounds: RoundResult[]): CriterionResult[] {
  const criteria = rounds.slice(0, 1).flatMap(({ round }) => rulesOf(round.check).criteria);
  function badness({ criterion, observed }: CriterionResult): number {
    const bound = criteria.find(({ text }) => text === criterion);
    return bound && observed !== null ? shortfallOf(bound)(observed) : 0;
  }
  const worst = new Map<string, CriterionResult>();
  for (const row of rounds.flatMap((round) => round.criteria)) {
    const key = `${row.device}\0${row.criterion}`;
    const other = worst.get(key) ?? row;
    worst.set(
      key,
      (RANK[row.result] - RANK[other.result] || badness(row) - badness(other)) > 0 ? row : other,
    );
  }
  return [...worst.values()];
}

/** The check's own verdict over several runs of one build. */
function ownVerdict(rounds: RoundResult[], planned: number): Finding {
  const telling = tellingOf(rounds);
  const passed = rounds.filter(({ verdict }) => verdict === 'pass').length;
  const count = `${passed} of ${plural(planned, 'run')} passed.`;
  if (!telling || telling.verdict === 'pass') {
    const isWhole = passed === planned;
    return {
      about: rounds,
      verdict: isWhole ? 'pass' : 'inconclusive',
      reason: isWhole ? `All ${planned} runs passed.` : count,
    };
  }
  const { verdict, exitCode, next, reason } = telling;
  const which = planned > 1 ? `${count} Run ${rounds.indexOf(telling) + 1}: ` : '';
  return { about: rounds, verdict, exitCode, next, reason: which + reason };
}

/** Whether the best variant's lead over the next could be chance. */
function doubtsAbout(
  best: MeasuredVariant,
  variants: MeasuredVariant[],
  plan: Plan & { kind: 'sweep' },
): string[] {
  const { objective, repeat } = plan;
  const others = variants.filter((one) => one !== best && one.verdict === 'pass' && one.value !== null);
  if (!objective || others.length === 0) return [];
  if (repeat === 1) return ['One run of each cannot show noise. To tell close variants apart, add --repeat.'];
  const question = {
    better: objective.better,
    thresholdPercent: 0,
    errorRate: ERROR_RATE / others.length,
    isLast: true,
  };
  const close = others.filter(
    ({ values }) =>
      differenceOf({ baseline: values, candidate: best.values, isPaired: false }, question).result !==
      'better',
  );
  return close.length > 0
    ? [`Within the noise of the best: ${close.map(({ set }) => describeSet(set)).join('; ')}.`]
    : [];
}

function sweepVerdict(variants: MeasuredVariant[], plan: Plan & { kind: 'sweep' }): Finding {
  const { objective } = plan;
  const passing = variants.filter(({ verdict }) => verdict === 'pass');
  const count = `${passing.length} of ${plural(variants.length, 'variant')} passed.`;
  const best = variants.find((variant) => variant.best);
  if (best && objective) {
    const figure = `${objective.metric} at ${formatFigure(best.value ?? 0, criterionFor(objective).unit)}`;
    const reason = `${count} The best is ${describeSet(best.set)}, with ${figure}.`;
    return { about: best.rounds, verdict: 'pass', reason, remarks: doubtsAbout(best, variants, plan) };
  }
  const [first] = passing;
  if (first && !objective) return { about: first.rounds, verdict: 'pass', reason: count };
  if (first)
    return {
      about: first.rounds,
      verdict: 'inconclusive',
      reason: `${count} None of those gave ${objective?.metric}.`,
    };
  const merit = ({ value }: MeasuredVariant): number =>
    value === null ? -Number.MAX_VALUE : meritOf(value, objective);
  const [nearest] = variants.toSorted((a, b) => RANK[a.verdict] - RANK[b.verdict] || merit(b) - merit(a));
  const own = ownVerdict(nearest?.rounds ?? [], plan.repeat);
  return { ...own, reason: `No variant passed. ${describeSet(nearest?.set ?? {})}: ${own.reason}` };
}

function scheduleVerdict(log: Log, plan: Schedule): Finding {
  const variants = variantsIn(log, plan);
  const rounds = stepsOf(log.entries, plan.kind);
  const found =
    plan.kind === 'sweep' ? { ...sweepVerdict(variants, plan), variants } : ownVerdict(rounds, plan.repeat);
  const open = rounds.find((round) => isOpen(log.entries, round));
  // One failed repeat is final. A sweep's next variant might still pass, or be the best.
  if (plan.kind === 'repeat' && found.verdict === 'fail') return found;
  if (!open && !isMixed(rounds)) return found;
  const unranked = found.variants?.map((variant) => ({ ...variant, best: false }));
  const cut = { variants: unranked, verdict: 'inconclusive' } as const;
  if (!open) return { ...cut, about: rounds.slice(-1), reason: MIXED, next: 'Run the check again.' };
  const exitCode = open.verdict === 'inconclusive' ? open.exitCode : Exit.unproven;
  return { ...cut, about: [open], exitCode, reason: `${open.round.step?.label}: ${open.reason}` };
}

export function termsOf(
  devices: string[],
  { figures, thresholdPercent, looks, boards, stored }: Baseline,
): ComparisonTerms {
  return { name: 'baseline', devices, figures, thresholdPercent, looks, boards, stored };
}

function remarksOn({ baseline, candidate }: Comparison, { stored, notes }: Baseline): string[] {
  const digest = candidate[0]?.digest;
  const isSame = Boolean(digest) && digest === baseline[0]?.digest;
  const isSingle = stored?.some(({ values }) => values.length === 1);
  const since = 'what has changed on the board since';
  return [
    ...notes,
    ...(isSame ? ['Both builds have the same files.'] : []),
    ...(isSingle
      ? [
          `The baseline is one run, and one run cannot show noise, nor ${since}. Store one with --repeat, or name a git revision.`,
        ]
      : []),
    ...(stored && !isSingle
      ? [`The baseline was not measured in turn, so the interval leaves out ${since}.`]
      : []),
  ];
}

function baselineVerdict(log: Log, devices: string[], plan: Baseline): Finding {
  const comparison = comparisonOf(log, termsOf(devices, plan));
  const { rows, result, candidate, problem, open } = comparison;
  const own = {
    ...ownVerdict(candidate, candidate.length),
    comparison,
    remarks: remarksOn(comparison, plan),
  };
  const changes = rows
    .filter((row) => row.result === result)
    .map((row) => describeChange(row, devices.length > 1))
    .join('; ');
  const threshold = `${plan.thresholdPercent}%`;
  const headline = {
    worse: `Worse than ${plan.label} by more than ${threshold}: ${changes}.`,
    better: `Better than ${plan.label}: ${changes}.`,
    same: `No worse than ${plan.label}, within ${threshold}: ${changes}.`,
    unsure: `The noise is too large to tell whether it is within ${threshold} of ${plan.label}: ${changes}.`,
  }[result];
  const verdictOf = (verdict: Verdict, reason: string, next?: string): Finding => ({
    ...own,
    verdict,
    exitCode: undefined,
    reason,
    next,
  });
  if (candidate.some(({ boards }) => boards.some(({ same }) => same?.differing))) return own;
  if (result === 'worse') return verdictOf('fail', headline);
  if (own.verdict === 'fail')
    return { ...own, reason: problem === undefined ? `${own.reason} ${headline}` : own.reason };
  if (open)
    return {
      ...verdictOf('inconclusive', open.reason),
      exitCode: open.verdict === 'fail' ? undefined : open.exitCode,
    };
  if (problem !== undefined) return verdictOf('inconclusive', problem);
  if (result === 'unsure')
    return verdictOf(
      'inconclusive',
      headline,
      'Measure for longer, quieten the board, or raise --threshold.',
    );
  return { ...own, reason: own.verdict === 'pass' ? headline : `${own.reason} ${headline}` };
}

export function planResult(log: Log, { plan, devices, check }: Planned): PlanResult {
  const { about, ...found } =
    plan.kind === 'baseline' ? baselineVerdict(log, devices, plan) : scheduleVerdict(log, plan);
  return {
    ...found,
    reason:
      found.verdict === 'pass'
        ? found.reason +
          noteOnResults(
            check,
            about.flatMap(({ boards }) => boards),
          )
        : found.reason,
    plan,
    exitCode: found.exitCode ?? judged(found.verdict, '').exitCode,
    criteria: worstRows(about),
    shown: tellingOf(about),
    isOpen: stepsOf(log.entries, plan.kind).some((round) => isOpen(log.entries, round)),
    variants: found.variants ?? [],
    remarks: found.remarks ?? [],
  };
}

/** Undefined for a run of one round, and for one that has no verdict yet. */
export function planResultIn(log: Log & { record: { verdict: Verdict | null } }): PlanResult | undefined {
  const planned = lastEntry(log.entries, 'check_planned');
  return planned && log.record.verdict !== null ? planResult(log, planned) : undefined;
}
