// Comparisons of made-up runs, decided by the product's own statistics and stopping rule.
import { createHash } from 'node:crypto';
import { differenceOf, errorRateOf, isClear, LOOKS, overall } from '../../host/check/compare/statistics.ts';
import type { ComparedFigure } from '../../host/ledger/record.ts';

export interface Trial {
  /** -0.1 is a loss of 10%. */
  change: number;
  /** The standard deviation between runs, as a share of the figure. */
  noise: number;
  /** How many figures the criteria bound. Only the first one changes. */
  figures?: number;
  /** What each run loses against the one before it, as on a board that warms up. */
  drift?: number;
  /** The share of runs that something else on the board slows by 20%. */
  upsets?: number;
}

export interface Answer {
  result: ComparedFigure['result'];
  pairs: number;
  /** Whether the first figure's interval holds its true change. */
  isCovered: boolean;
}

function compareOnce(
  { change, noise, figures = 1, drift = 0, upsets = 0 }: Trial,
  random: () => number,
): Answer {
  const normal = (): number => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
  const runAt = (turn: number, level: number): number =>
    level * (1 - drift) ** turn * (1 + noise * normal()) * (random() < upsets ? 0.8 : 1);
  const limit = Math.max(...LOOKS);
  const columns = Array.from({ length: figures }, (_, figure) => {
    const pairs = Array.from({ length: limit }, (_unused, pair) => pair);
    return {
      baseline: pairs.map((pair) => runAt(2 * pair + 1 - (pair % 2), 30)),
      candidate: pairs.map((pair) => runAt(2 * pair + (pair % 2), figure === 0 ? 30 * (1 + change) : 30)),
    };
  });
  const question = {
    better: 'higher',
    thresholdPercent: 5,
    errorRate: errorRateOf(LOOKS.length, figures),
  } as const;
  const rowsAt = (pairs: number): ReturnType<typeof differenceOf>[] =>
    columns.map(({ baseline, candidate }) =>
      differenceOf(
        { baseline: baseline.slice(0, pairs), candidate: candidate.slice(0, pairs), isPaired: true },
        { ...question, isLast: pairs === limit },
      ),
    );
  const pairs = LOOKS.find((look) => isClear(rowsAt(look))) ?? limit;
  const rows = rowsAt(pairs);
  const isCovered = (rows[0]?.low ?? NaN) <= change && change <= (rows[0]?.high ?? NaN);
  return { result: overall(rows), pairs, isCovered };
}

export function simulate(trial: Trial, count: number, seed: number): Answer[] {
  let drawn = 0;
  const random = (): number =>
    createHash('sha256').update(`${seed} ${drawn++}`).digest().readUInt32BE() / 2 ** 32;
  return Array.from({ length: count }, () => compareOnce(trial, random));
}

export const shareOf = (answers: Answer[], result: Answer['result']): number =>
  answers.filter((answer) => answer.result === result).length / answers.length;
