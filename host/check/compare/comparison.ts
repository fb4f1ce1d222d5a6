// What the rounds of a comparison amount to: a fold over the run's log.
import type { Entry } from '../../ledger/events.ts';
import type { ComparisonTerms, Objective } from '../../ledger/events/plan.ts';
import type { ComparedFigure } from '../../ledger/record.ts';
import type { RoundResult } from '../round.ts';
import { criterionFor, isPartial, valueIn } from './objective.ts';
import { differenceOf, errorRateOf, isClear, overall } from './statistics.ts';
import { isMixed, isOpen, stepsOf } from './steps.ts';

export interface Comparison {
  /** For each board, each figure. */
  rows: ComparedFigure[];
  /** The worst of the rows: `better` only if one is, and no other is worse or unsure. */
  result: ComparedFigure['result'];
  candidate: RoundResult[];
  baseline: RoundResult[];
  /** Why it ended before the figures could tell. Every row is then `unsure`. */
  problem?: string;
  /** Set while a board owes a round its verdict. Comparing again under the same name goes on from there. */
  open?: RoundResult;
  /** No more rounds are needed. */
  isOver: boolean;
}

export interface Log {
  dir: string;
  entries: readonly Entry[];
}

const UNKNOWN = { change: null, low: null, high: null, result: 'unsure' } as const;

function valuesIn(dir: string, rounds: RoundResult[], device: string, figure: Objective): (number | null)[] {
  return rounds.map(({ boards }) =>
    valueIn(dir, boards.find((one) => one.device === device)?.evidence, figure),
  );
}

function absence(
  side: string,
  round: RoundResult | undefined,
  device: string,
  { metric }: Objective,
): string {
  const reason = round?.boards.find((board) => board.device === device)?.reason ?? '';
  return `The ${side} gave no ${metric} on ${device}. ${reason}`.trim();
}

export function comparisonOf({ dir, entries }: Log, terms: ComparisonTerms): Comparison {
  const { name, devices, figures, looks, thresholdPercent, stored } = terms;
  const rounds = stepsOf(entries, name);
  const open = rounds.find((round) => isOpen(entries, round));
  const baseline = rounds.filter(({ round }) => round.step?.isBaseline);
  const candidate = rounds.filter(({ round }) => !round.step?.isBaseline);
  const isLook =
    looks.includes(candidate.length) && (stored !== undefined || baseline.length === candidate.length);
  const isLast = candidate.length === looks.at(-1);
  const errorRate = errorRateOf(looks.length, (terms.boards ?? devices.length) * figures.length);
  const problems = [
    ...(open ? [open.reason] : []),
    ...(isMixed(candidate) || isMixed(baseline) ? ['The files changed between the runs of one build.'] : []),
  ];
  const columns = devices.flatMap((device) =>
    figures.map((figure) => {
      const known = (side: string, measured: RoundResult[]): number[] => {
        const values = valuesIn(dir, measured, device, figure);
        if (values.includes(null))
          problems.push(absence(side, measured[values.indexOf(null)], device, figure));
        return values.filter((value) => value !== null);
      };
      const after = known('new build', candidate);
      const cut = baseline
        .flatMap(({ boards }) => boards)
        .find((board) => board.device === device && isPartial(board.figures, figure));
      if (cut) problems.push(`The baseline did not run to its end on ${device}. ${cut.reason}`);
      const kept = stored?.find((one) => one.device === device && one.metric === figure.metric);
      return { device, figure, after, before: kept?.values ?? known('baseline', baseline) };
    }),
  );
  const [problem] = problems;
  const rows = columns.map(({ device, figure, before, after }): ComparedFigure => {
    const head = { device, metric: figure.metric, unit: criterionFor(figure).unit };
    if (problem !== undefined || !isLook)
      return { ...head, baseline: before.at(-1) ?? null, observed: after.at(-1) ?? null, ...UNKNOWN };
    const runs = { baseline: before, candidate: after, isPaired: !stored };
    return { ...head, ...differenceOf(runs, { better: figure.better, thresholdPercent, errorRate, isLast }) };
  });
  const result = overall(rows);
  // One run against one cannot show that a loss is beyond the noise.
  const needsNoise =
    result === 'worse' && columns.some(({ before, after }) => before.length + after.length < 3);
  const isOver = problem !== undefined || (isLook && (isLast || (isClear(rows) && !needsNoise)));
  return { rows, result, candidate, baseline, problem, open, isOver };
}
