import { formatDuration } from '../../shared/duration.ts';
import { harmless } from '../../shared/text.ts';
import type { CriterionResult } from '../ledger/record.ts';
import { type Fact, factsOf, formatTime, headlineOf, stepsOf, titleOf } from './facts.ts';
import { labelOf, type Measured, type Report } from './report.ts';
import { criterionSparkline } from '../view/sparkline.ts';
import { planTable } from '../view/plan.ts';
import { cellsOf } from '../view/criteria.ts';
import { figureTables } from '../check/judge/figures-text.ts';
import { PROFILE_COLUMNS, PROFILED, profileRemarks, profileRows } from '../check/profile/text.ts';
import { changeFacts } from '../view/changes.ts';

/** One line, in which nothing can become a link, a tag, a mention, a cell's edge or the start of a block. */
function inline(text: string): string {
  return harmless(text)
    .replaceAll(/\s+/g, ' ')
    .trim()
    .replaceAll(
      /[\\`*[\]|~$&@#]|(?<![a-z\d])_|_(?![a-z\d])|<(?![ =])|:(?=\/\/)|(?<=www)\.|^[-+>=<]|(?<=^\d{1,9})[.)](?= |$)/gi,
      '\\$&',
    );
}

/** The fence is longer than any run of backticks inside it. */
function fenced(text: string): string {
  const body = harmless(text).trimEnd();
  const longest = (body.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}text\n${body}\n${fence}`;
}

function table(header: string[], rows: string[][]): string {
  if (rows.length === 0) return '';
  const lines = [header, header.map(() => '---'), ...rows.map((row) => row.map(inline))];
  return lines.map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

function list(facts: Fact[]): string {
  return facts.map(([label, value]) => `- ${label}: ${inline(value)}`).join('\n');
}

function criteriaTable(criteria: CriterionResult[]): string {
  const rows = criteria.map(cellsOf);
  return table(Object.keys(rows[0] ?? {}), rows.map(Object.values));
}

function measurementBlocks(measured: Measured): string[] {
  const { verdict, explanation } = measured.judgement;
  const { rules, conditions, details, captures, logTail, profile } = measured;
  const trends = rules.criteria
    .map((criterion) => ({ text: criterion.text, bars: criterionSparkline(rules, measured, criterion, 40) }))
    .filter(({ bars }) => bars !== '')
    .map(({ text, bars }) => `${bars.padEnd(40)}  ${text}`);
  return [
    `## ${inline(labelOf(measured))}: ${verdict.toUpperCase()}`,
    trends.length > 0 ? fenced(trends.join('\n')) : '',
    ...explanation.map((paragraph) => (paragraph.includes('\n') ? fenced(paragraph) : inline(paragraph))),
    ...figureTables(measured.figures).map(({ header, rows }) => table(header, rows)),
    ...(profile
      ? [
          '### Profile',
          PROFILED,
          table(PROFILE_COLUMNS, profileRows(profile)),
          ...profileRemarks(profile).map(inline),
        ]
      : []),
    list([...conditions, ...details, ...captures.map(({ name }): Fact => ['Captured', name])]),
    logTail.length > 0
      ? `The log's tail:\n\n${fenced(
          logTail
            .slice(-20)
            .map(({ text }) => text)
            .join('\n'),
        )}`
      : '',
  ];
}

function* blocksOf(report: Report): Generator<string> {
  const { record, entries, planned } = report;
  yield `# ${headlineOf(record)}: ${inline(titleOf(record))}`;
  yield inline(record.reason);
  yield criteriaTable(record.criteria);
  if (planned) {
    const { title, header, rows } = planTable(planned, entries);
    yield* [`## ${inline(title)}`, table(header.map(inline), rows), ...planned.remarks.map(inline)];
  }
  const notes = record.gates
    .filter(({ kind }) => kind !== 'supplied' && kind !== 'survivor')
    .map(({ kind, reason }): Fact => [`Note (${kind.replace('_', ' ')})`, reason]);
  yield list([...changeFacts(report), ...notes, ...factsOf(record)]);
  // Of a plan's many rounds only one is told in full, so that the text fits in a pull request.
  for (const measured of report.measurements()) {
    if (!planned || measured.step === planned.shown?.round.step?.label) yield* measurementBlocks(measured);
  }
  const steps = stepsOf(record, entries);
  if (steps.length > 0) yield '## What happened';
  for (const { offsetMs, title, text } of steps)
    yield `**${inline(title)}** (${formatDuration(offsetMs)})\n\n${fenced(text)}`;
}

export function* toMarkdown(reports: readonly Report[]): Generator<string> {
  if (reports.length !== 1) {
    const rows = reports.map(({ record }) => [
      record.runId,
      record.kind,
      formatTime(record.startedAt),
      headlineOf(record),
      titleOf(record),
    ]);
    yield `# ${reports.length} runs\n\n${table(['Run', 'Kind', 'Started', 'Result', 'Goal'], rows)}\n\n`;
  }
  for (const report of reports) {
    for (const block of blocksOf(report)) if (block !== '') yield `${block}\n\n`;
  }
}
