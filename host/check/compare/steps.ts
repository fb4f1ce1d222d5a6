// Rounds that belong together. Each has its place in the log, so that a resumed run measures none twice.
import type { Check } from '../../../shared/check/check.ts';
import { entriesOf, type Entry } from '../../ledger/events.ts';
import type { Step } from '../../ledger/events/check.ts';
import type { Run } from '../../ledger/run.ts';
import { continueRound, measure, type MeasureOptions } from '../measure/measure.ts';
import { progressOf, resultOf, type RoundResult } from '../round.ts';

/** The rounds of this name so far, in order. */
export function stepsOf(entries: readonly Entry[], name: string): RoundResult[] {
  return entriesOf(entries, 'round_started')
    .filter(({ step }) => step?.of === name)
    .map((round) => resultOf(entries, round));
}

/** Whether a board still owes this round a verdict. One that a canary held back owes none. */
export function isOpen(entries: readonly Entry[], { round, boards }: RoundResult): boolean {
  const canaries = boards.slice(0, round.canary);
  const owing = canaries.every(({ verdict }) => verdict === 'pass') ? boards : canaries;
  return owing.some(({ device }) => {
    const { judged, failed } = progressOf(entries, round.round, device);
    return !judged && !failed?.isHeldBack;
  });
}

/** Whether these rounds, which should be of one build, measured different files. */
export function isMixed(rounds: readonly RoundResult[]): boolean {
  return new Set(rounds.flatMap(({ digest }) => digest ?? [])).size > 1;
}

/** Measures this step, or goes on with it if the log has it. */
export function measureStep(
  run: Run,
  check: Check,
  devices: string[],
  options: MeasureOptions & { step: Step },
): Promise<RoundResult> {
  const { of, index } = options.step;
  const begun = entriesOf(run.entries, 'round_started').find(
    ({ step }) => step?.of === of && step.index === index,
  );
  // The log holds a check without its secrets.
  return begun ? continueRound(run, { ...begun, check }, options) : measure(run, check, devices, options);
}
