// INCONCLUSIVE is an error, never a skip: a CI server shows a skipped test as green.
import { describeChange } from '../check/compare/text.ts';
import { formatObserved } from '../check/definition/criterion-text.ts';
import { describeSet } from '../check/plan/variants.ts';
import type { RunRecord, Verdict } from '../ledger/record.ts';
import { changeFacts } from '../view/changes.ts';
import { describeShipped } from '../view/shipped.ts';
import { factsOf, headlineOf, titleOf } from './facts.ts';
import { type Markup, markup } from './markup.ts';
import { labelOf, type Report } from './report.ts';

interface Case {
  group: string;
  name: string;
  result: Verdict | 'skipped';
  reason: string;
}

const COMPARED = { better: 'pass', same: 'pass', worse: 'fail', unsure: 'inconclusive' } as const;

function resultOf({ verdict, status, exitCode }: RunRecord): Case['result'] {
  if (verdict === 'fail') return 'fail';
  if (status !== 'completed' || exitCode !== 0) return 'inconclusive';
  return verdict ?? 'skipped';
}

function casesOf(record: RunRecord): Case[] {
  const cases = record.criteria.map((row): Case => {
    const reason = row.reason || `Observed ${formatObserved(row)}.`;
    return { group: row.device, name: row.criterion, result: row.result, reason };
  });
  for (const row of record.kind === 'check' ? record.comparison : []) {
    const name = `${row.metric} against the baseline`;
    const result = COMPARED[row.result];
    cases.push({ group: row.device, name, result, reason: `${row.result}: ${describeChange(row)}` });
  }
  for (const board of record.shipment?.boards ?? []) {
    const reason = `${board.reason} Now: ${describeShipped(board)}.`;
    cases.push({ group: board.device, name: 'the release stays', result: board.verdict, reason });
  }
  // A run can fail with every criterion met: by its acceptance command, a holdout or a broken seal.
  const result = resultOf(record);
  if (cases.some((one) => one.result === result)) return cases;
  const reason = record.reason || `The run is ${record.status}.`;
  return [...cases, { group: record.kind, name: record.acceptanceCommand ?? 'verdict', result, reason }];
}

function caseElement({ group, name, result, reason }: Case): Markup {
  const body = {
    pass: markup`<system-out>${reason}</system-out>`,
    fail: markup`<failure type="FAIL" message="${reason}">${reason}</failure>`,
    inconclusive: markup`<error type="INCONCLUSIVE" message="${reason}">${reason}</error>`,
    skipped: markup`<skipped message="Nothing was judged."/>`,
  }[result];
  return markup`    <testcase classname="${group}" name="${name}">${body}</testcase>\n`;
}

function counts(cases: Case[], durationMs: number): Markup {
  const count = (result: Case['result']): number => cases.filter((one) => one.result === result).length;
  return markup`tests="${cases.length}" failures="${count('fail')}" errors="${count('inconclusive')}" skipped="${count('skipped')}" time="${durationMs / 1000}"`;
}

function suiteElement(report: Report): Markup {
  const { record } = report;
  const cases = casesOf(record);
  const properties = [...factsOf(record), ...changeFacts(report)].map(
    ([name, value]) => markup`      <property name="${name}" value="${value}"/>\n`,
  );
  const explanation = Array.from(report.measurements(), (measured) =>
    measured.judgement.explanation.map((paragraph) => `\n${labelOf(measured)}: ${paragraph}`),
  );
  const gates = record.gates.map(({ gate, kind, reason }) => `\nGate ${gate}, ${kind}: ${reason}`);
  // A variant that fails is a finding of the sweep, and must not turn the build red.
  const variants = record.variants.map(
    ({ set, verdict, value }) => `\n${describeSet(set)}: ${verdict}, ${value ?? '-'}`,
  );
  return markup`  <testsuite name="${titleOf(record) || record.runId}" ${counts(cases, record.durationMs)} timestamp="${new Date(record.startedAt).toISOString().slice(0, 19)}">
    <properties>
${properties}    </properties>
${cases.map(caseElement)}    <system-out>${headlineOf(record)}: ${record.reason}${gates}${variants}${explanation}</system-out>
  </testsuite>\n`;
}

export function* toJunit(reports: readonly Report[]): Generator<string> {
  const cases = reports.flatMap(({ record }) => casesOf(record));
  const durationMs = reports.reduce((sum, { record }) => sum + record.durationMs, 0);
  yield markup`<?xml version="1.0" encoding="UTF-8"?>\n<testsuites name="moss" ${counts(cases, durationMs)}>\n`
    .source;
  for (const report of reports) yield suiteElement(report).source;
  yield '</testsuites>\n';
}
