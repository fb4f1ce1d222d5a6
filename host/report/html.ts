// One page that needs nothing else: no script, no font, no request.
import { extname } from 'node:path';
import { formatDuration } from '../../shared/duration.ts';
import { VERSION } from '../../shared/version.ts';
import { figureTables, type TextTable } from '../check/judge/figures-text.ts';
import type { CriterionResult, RunRecord } from '../ledger/record.ts';
import { type Fact, factsOf, formatTime, headlineOf, type Step, stepsOf, titleOf } from './facts.ts';
import { profileSection } from './flame.ts';
import { STYLE } from './html-style.ts';
import { Markup, markup } from './markup.ts';
import { planSection } from './plan.ts';
import { plot } from './plot.ts';
import { type Capture, labelOf, type Measured, type Report } from './report.ts';
import { searchSection } from './search.ts';
import { cellsOf } from '../view/criteria.ts';
import { changeFacts } from '../view/changes.ts';

const IMAGE_TYPES = new Map([
  ['.png', 'image/png'],
  ['.jpg', 'image/jpeg'],
  ['.jpeg', 'image/jpeg'],
  ['.gif', 'image/gif'],
  ['.webp', 'image/webp'],
  ['.bmp', 'image/bmp'],
  // Inside <img>, a browser runs none of an SVG's scripts and loads nothing for it.
  ['.svg', 'image/svg+xml'],
]);
const IMAGE_BYTES_PER_MEASUREMENT = 8 * 1024 * 1024;
const POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";

export function resultWord(word: string): Markup {
  return markup`<span class="result ${word.toLowerCase()}">${word.toUpperCase()}</span>`;
}

function factList(facts: Fact[]): Markup {
  return markup`<dl>${facts.map(([label, value]) => markup`<dt>${label}</dt><dd>${value}</dd>`)}</dl>\n`;
}

function criteriaTable(criteria: CriterionResult[]): Markup | false {
  const rows = criteria.map(cellsOf).map(
    (
      row,
    ) => markup`<tr><td class="figure">${row.Device}</td><td><code>${row.Expected}</code><div class="why">${row.Why}</div></td>
<td class="figure">${row.Observed}</td><td>${row.Source}</td><td>${resultWord(row.Result)}</td></tr>\n`,
  );
  return (
    rows.length > 0 &&
    markup`<table><tr><th>Device</th><th>Expected</th><th>Observed</th><th>Source</th><th>Result</th></tr>\n${rows}</table>\n`
  );
}

function figureTable({ header, rows }: TextTable): Markup {
  const body = rows.map((cells) => markup`<tr>${cells.map((cell) => markup`<td>${cell}</td>`)}</tr>\n`);
  return markup`<table class="figures"><tr>${header.map((cell) => markup`<th>${cell}</th>`)}</tr>\n${body}</table>\n`;
}

function gallery(captures: Capture[]): Markup | false {
  let room = IMAGE_BYTES_PER_MEASUREMENT;
  const figures = captures.map((capture) => {
    const { name, size } = capture;
    const type = size <= room ? IMAGE_TYPES.get(extname(name).toLowerCase()) : undefined;
    if (type === undefined)
      return markup`<figure>${name} <small>${size} bytes, in the run's folder</small></figure>`;
    room -= size;
    const source = new Markup(`data:${type};base64,${capture.read().toString('base64')}`);
    return markup`<figure><img alt="${name}" src="${source}"><figcaption><small>${name}</small></figcaption></figure>`;
  });
  return figures.length > 0 && markup`<h3>Captured</h3><div class="captures">${figures}</div>\n`;
}

function measurementSection(measured: Measured, record: RunRecord): Markup {
  const { judgement } = measured;
  const zeroMs = judgement.interval?.startMs ?? 0;
  const log = measured.logTail.map(
    ({ timeMs, text }) =>
      markup`<small>${((timeMs - zeroMs) / 1000).toFixed(3).padStart(8)}</small>  ${text}\n`,
  );
  // The run's own table holds the last attempt; a goal's earlier ones are only here.
  const isInRunTable = judgement.criteria.every((row) =>
    record.criteria.some(({ device, reason }) => device === row.device && reason === row.reason),
  );
  return markup`<section><h2>${labelOf(measured)} ${resultWord(judgement.verdict)}</h2>
${!isInRunTable && criteriaTable(judgement.criteria)}
${judgement.explanation.map((paragraph) => markup`<p class="explanation">${paragraph}</p>`)}
${plot(measured, judgement)}
${figureTables(measured.figures).map(figureTable)}
${measured.profile && profileSection(measured.profile)}
${gallery(measured.captures)}
${factList([...measured.conditions, ...measured.details])}
${log.length > 0 && markup`<details open><summary>The log's tail</summary><pre class="tail"><span>${log}</span></pre></details>`}
</section>\n`;
}

function stepBlock({ offsetMs, title, text, isDetail }: Step): Markup {
  const when = markup`<small>${formatDuration(offsetMs)}</small>`;
  return isDetail
    ? markup`<details><summary><code>${title}</code> ${when}</summary><pre>${text}</pre></details>\n`
    : markup`<div class="step"><b>${title}</b> ${when}<pre>${text}</pre></div>\n`;
}

function* articleOf(report: Report): Generator<Markup> {
  const { record, entries } = report;
  yield markup`<article id="${record.runId}"><h1>${resultWord(headlineOf(record))} ${titleOf(record)}</h1>
<p>${record.reason}</p>
${record.gates.map(({ gate, kind, reason }) => markup`<p class="explanation">${gate}, ${kind}: ${reason}</p>`)}
${criteriaTable(record.criteria)}${searchSection(entries)}${record.changes !== null && factList(changeFacts(report))}
${report.planned && planSection(report.planned, entries)}`;
  for (const measured of report.measurements()) {
    const section = measurementSection(measured, record);
    // There may be dozens.
    yield report.planned
      ? markup`<details><summary>${labelOf(measured)} ${resultWord(measured.judgement.verdict)}</summary>${section}</details>\n`
      : section;
  }
  yield markup`<h2>The run</h2>${factList(factsOf(record))}${stepsOf(record, entries).map(stepBlock)}</article>\n`;
}

function indexTable(reports: readonly Report[]): Markup {
  const rows = reports.map(
    ({
      record,
    }) => markup`<tr><td class="figure"><a href="#${record.runId}">${formatTime(record.startedAt)}</a></td>
<td>${record.kind}</td><td>${titleOf(record)}</td><td>${resultWord(headlineOf(record))}</td></tr>\n`,
  );
  return markup`<h1>${reports.length} runs</h1><table><tr><th>Started</th><th>Kind</th><th>Goal</th><th>Result</th></tr>\n${rows}</table>`;
}

export function pageHead(title: string): Markup {
  return markup`<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="generator" content="moss ${VERSION}">
<title>${title}</title>
<style>${new Markup(STYLE)}</style></head><body>
`;
}

export function* toHtml(reports: readonly Report[]): Generator<string> {
  const only = reports.length === 1 ? reports[0]?.record : undefined;
  const title = only ? `${headlineOf(only)}: ${titleOf(only)}` : `${reports.length} moss runs`;
  yield markup`${pageHead(title)}${!only && indexTable(reports)}`.source;
  for (const report of reports) for (const part of articleOf(report)) yield part.source;
  yield '</body></html>\n';
}
