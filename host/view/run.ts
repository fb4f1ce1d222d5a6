// A run's verdict and its grounds, for a terminal.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { formatDuration } from '../../shared/duration.ts';
import { harmless, plural } from '../../shared/text.ts';
import { resultOf } from '../check/round.ts';
import { entriesOf, lastEntry } from '../ledger/events.ts';
import type { RunRecord, StepRecord, StepState } from '../ledger/record.ts';
import type { StoredRun } from '../ledger/store.ts';
import { HOLDOUT_FILE } from '../goal/terms.ts';
import { formatPlanned } from './check.ts';
import { paint, type Style } from './colour.ts';
import { shownVerdict } from './criteria.ts';
import { formatCriteria, formatRound, formatVerdict } from './verdict.ts';
import { oneLine } from './line.ts';
import { formatSearch } from './search.ts';
import { formatShipment } from './shipment.ts';
import { formatTable } from './table.ts';
import { changeFacts } from './changes.ts';

const COLOURS: Partial<Record<StepState, Style>> = {
  passed: 'green',
  failed: 'red',
  running: 'cyan',
  waiting: 'dim',
};

function formatSteps(steps: StepRecord[]): string {
  return formatTable(
    ['Step', 'Result', 'Run', 'Why'],
    steps.map(({ id, state, runId, reason }) => [
      id,
      { text: state, style: COLOURS[state] ?? 'yellow' },
      { text: state === 'waiting' || state === 'blocked' ? '' : runId.slice(-13), style: 'dim' },
      oneLine(reason, 300),
    ]),
  );
}

const OUTPUT_LINES = 15;

const tailOf = (output: string): string =>
  paint(
    'dim',
    output
      .trimEnd()
      .split('\n')
      .slice(-OUTPUT_LINES)
      .map((line) => `  ${line}`)
      .join('\n'),
  );

/** The last attempt's table, and the output of a command that failed. */
function groundsOf(run: StoredRun, isBrief: boolean): string[] {
  const { dir, entries, record } = run;
  const planned = formatPlanned(run, isBrief) ?? formatShipment(run, isBrief);
  if (planned !== undefined) return [planned];
  if (record.steps) return record.criteria.length > 0 ? [formatCriteria(record.criteria)] : [];
  const start = entries.findLastIndex((entry) => entry.type === 'phase' && entry.phase === 'verifying');
  const end = entries.findLastIndex(({ type }) => type === 'attempt_judged');
  const round = record.criteria.length > 0 ? lastEntry(entries.slice(0, end), 'round_started') : undefined;
  const command = lastEntry(entries.slice(Math.max(0, start)), 'command_judged');
  const holdout = join(dir, HOLDOUT_FILE);
  const hasFailedHoldout = record.gates.some(({ gate }) => gate === 'holdout') && existsSync(holdout);
  return [
    round ? formatRound(dir, resultOf(entries.slice(0, end), round), isBrief) : '',
    command && command.exitCode !== 0 && command.output
      ? tailOf(`$ ${command.command}\n${command.output}`)
      : '',
    hasFailedHoldout ? tailOf(readFileSync(holdout, 'utf8')) : '',
  ].filter((text) => text !== '');
}

function effortOf({ kind, attempts, repairs, turns, usage, durationMs, runId }: RunRecord): string {
  const { inputTokens, outputTokens, costUsd } = usage;
  const tokens = inputTokens === null || outputTokens === null ? undefined : inputTokens + outputTokens;
  return [
    attempts > 0 && kind !== 'check' && kind !== 'ship' && plural(attempts, 'attempt'),
    repairs > 0 && plural(repairs, kind === 'loop' ? 'iteration' : 'repair'),
    turns > 0 && plural(turns, 'turn'),
    tokens && plural(tokens, 'token'),
    costUsd && `$${costUsd.toFixed(4)}`,
    formatDuration(durationMs),
    `run ${runId}`,
  ]
    .filter(Boolean)
    .join(', ');
}

function headlineOf(record: RunRecord): string {
  const [{ status, authority, reason }, verdict] = [record, shownVerdict(record)];
  const word = verdict === null ? paint('bold', status.toUpperCase()) : formatVerdict(verdict);
  const label = status === 'blocked' ? 'Blocked: ' : '';
  const whose =
    verdict !== null && authority !== null && authority !== 'user' ? ` (authority: ${authority})` : '';
  return `${word}${whose}  ${label}${harmless(reason)}`.trimEnd();
}

/** The verdict, what a reader of it should know, and what it took. */
export function formatClosing(record: RunRecord): string {
  const gates = record.gates.filter(({ reason }) => !record.reason.includes(reason));
  return [
    headlineOf(record),
    ...gates.map(({ kind, reason }) => paint('yellow', `Note (${kind.replace('_', ' ')}): ${reason}`)),
    paint('dim', effortOf(record)),
  ].join('\n');
}

export function formatChanges(run: StoredRun, isBrief = true): string[] {
  const lines = changeFacts(run, isBrief).map(
    ([label, text]) => `${paint('dim', `${label}:`)} ${harmless(text)}`,
  );
  return lines.length > 0 ? [lines.join('\n')] : [];
}

export function formatRun(run: StoredRun, isBrief = true): string {
  const { record } = run;
  const next = record.next === null ? '' : `\nNext: ${harmless(record.next)}`;
  const steps = record.steps ? [formatSteps(record.steps)] : [];
  return [
    ...steps,
    ...formatSearch(entriesOf(run.entries, 'attempt_weighed')),
    ...(record.verdict === null ? [] : [...groundsOf(run, isBrief), ...formatChanges(run, isBrief)]),
    formatClosing(record) + next,
  ].join('\n\n');
}
