// A profile in the HTML report: its table, and a flame graph of nested boxes that needs no script.
import { unfold } from '../check/profile/folded.ts';
import { isOwnFile } from '../check/profile/stacks.ts';
import { PROFILE_COLUMNS, PROFILED, profileRemarks, profileRows } from '../check/profile/text.ts';
import { type Markup, markup } from './markup.ts';
import type { Measured } from './report.ts';

/** A narrower bar is two pixels wide. Leaving those out bounds the page's size. */
const LEAST_SHARE = 0.002;
const DEEPEST = 60;

interface Call {
  name: string;
  file: string;
  micros: number;
  callees: Map<string, Call>;
}

/** The lines of one function are one bar. */
function treeOf(folded: string): Call {
  const root: Call = { name: '', file: '', micros: 0, callees: new Map() };
  for (const { names, micros } of unfold(folded)) {
    let caller = root;
    root.micros += micros;
    for (const text of names.slice(0, DEEPEST)) {
      const [, name = text, file = ''] = /^(.+?) \((.*?)(?::\d+)?\)$/.exec(text) ?? [];
      const call = caller.callees.get(`${name} ${file}`) ?? { name, file, micros: 0, callees: new Map() };
      caller.callees.set(`${name} ${file}`, call);
      call.micros += micros;
      caller = call;
    }
  }
  return root;
}

function barsOn(caller: Call, totalMicros: number, isRoot = false): Markup {
  const shown = [...caller.callees.values()]
    .filter(({ micros }) => micros >= LEAST_SHARE * totalMicros)
    .toSorted((a, b) => b.micros - a.micros);
  const bars = shown.map((call) => {
    const { name, file, micros } = call;
    const colour = isRoot ? 'c5' : isOwnFile(file) ? 'c1' : 'c0';
    const title = `${name}${file && ` (${file})`}: ${((100 * micros) / totalMicros).toFixed(1)}%`;
    return markup`<div class="call" style="--time:${micros}"><b class="${colour}" tabindex="-1" title="${title}">${name}</b>${
      call.callees.size > 0 && markup`<div class="callees">${barsOn(call, totalMicros)}</div>`
    }</div>`;
  });
  const ownMicros = shown.reduce((rest, { micros }) => rest - micros, caller.micros);
  return markup`${bars}${ownMicros > 0 && markup`<div class="call" style="--time:${ownMicros}"></div>`}`;
}

export function profileSection(profile: NonNullable<Measured['profile']>): Markup {
  const rows = profileRows(profile).map(
    ([share, name, place, process, cpu]) =>
      markup`<tr><td>${share}</td><td><code>${name}</code></td><td><code>${place}</code></td><td>${process}</td><td>${cpu}</td></tr>\n`,
  );
  const tree = treeOf(profile.readFolded());
  return markup`<h3>Profile</h3><p class="note">${PROFILED}</p>
${rows.length > 0 && markup`<table><tr>${PROFILE_COLUMNS.map((name) => markup`<th>${name}</th>`)}</tr>\n${rows}</table>`}
${profileRemarks(profile).map((remark) => markup`<p>${remark}</p>`)}
${
  tree.micros > 0 &&
  markup`<div class="flame">${barsOn(tree, tree.micros, true)}</div>
<p class="note">Each bar stands on its caller, and is as wide as its time. Orange is the workload's own code, blue a library, grey a process. Click a bar to widen it, and this text to go back.</p>`
}\n`;
}
