import { summarise } from '../../host/check/judge/figures.ts';
import { judge } from '../../host/check/judge/judge.ts';
import { foldRecord } from '../../host/ledger/fold.ts';
import { judged } from '../../host/ledger/outcome.ts';
import { observe } from '../support/logs.ts';

export function measured(criteria, log, options?) {
  const observed = observe(criteria, log, options);
  return {
    ...observed,
    judgement: judge(observed),
    figures: summarise(observed),
    number: 1,
    conditions: [],
    details: [],
    logTail: [],
    captures: [],
  };
}

/** The report of a check that took these measurements. */
export function reportOn(measurements, changes = {}, entries: any[] = []): any {
  const { verdict = 'inconclusive', criteria = [], reason = '' } = measurements.at(-1)?.judgement ?? {};
  const record = foldRecord('run-1', [
    { type: 'run_started', format: 1, kind: 'check', goal: 'camera', at: 0 },
    { type: 'attempt_judged', verdict, criteria, reason, at: 1 },
    { type: 'run_ended', ...judged(verdict, reason), at: 2 },
  ]);
  return { record: { ...record, ...changes }, entries, measurements: () => measurements };
}
