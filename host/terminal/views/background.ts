// Work beside the conversation: lanes, background jobs, and messages from other runs.
import { plural } from '../../../shared/text.ts';
import type { NamedJob } from '../../app/chat/jobs.ts';
import type { PeerMail } from '../../app/chat/mail.ts';
import { bold, dim, tint } from '../../view/colour.ts';
import { DOT } from '../../view/line.ts';
import { wholeSeconds } from '../../view/measuring.ts';
import { visibleWidth } from '../pi.ts';
import type { Block } from '../screen.ts';
import { clean, cut, flat, fold, hang, pad, spread } from './layout.ts';

const MAIL_LINES = 12;
const LONGEST_NAME = 20;

export interface LaneState {
  name: string;
  doing: string;
  /** The last line of its running command. */
  printed?: string | undefined;
}

/** A row for each lane, in at most `height` rows. */
export function laneLines(lanes: LaneState[], width: number, height: number): string[] {
  if (height < 1) return [];
  const shown = lanes.length > height ? lanes.slice(0, height - 1) : lanes;
  const column = Math.min(LONGEST_NAME, Math.max(0, ...shown.map(({ name }) => visibleWidth(flat(name)))));
  const rows = shown.map(({ name, doing, printed }) => {
    const lead = `  ${tint('cyan', `→ ${pad(cut(flat(name), column), column)}`)}  `;
    const room = width - visibleWidth(lead);
    if (!printed) return lead + cut(flat(doing), room);
    return cut(lead + cut(flat(doing), Math.floor(room / 2)) + dim(` │ ${flat(printed)}`), width);
  });
  const more = lanes.length - shown.length;
  return more > 0 ? [...rows, dim(`  and ${plural(more, 'more lane')}${DOT}/agents`)] : rows;
}

function stateOf({ job: { end, startedAt } }: NamedJob): string {
  if (end) return tint(end.isError ? 'red' : 'dim', flat(end.text));
  return tint('cyan', `running ${wholeSeconds(Date.now() - startedAt)}`);
}

/** As they stand now: the transcript does not change afterwards. */
export function jobsView(jobs: NamedJob[]): Block {
  const column = Math.max(0, ...jobs.map(({ name }) => name.length)) + 2;
  const rows = jobs.map((named) => {
    const { device, command } = named.job;
    const what = `  ${bold(pad(named.name, column))}${device ? dim(`${flat(device)}: `) : ''}${flat(command)}`;
    return { what, state: stateOf(named) };
  });
  return (width) => rows.map(({ what, state }) => spread(what, cut(state, Math.floor(width / 2)), width));
}

export function jobEndView(named: NamedJob): Block {
  const { name, job } = named;
  const mark = job.end?.isError ? tint('red', '✗ ') : tint('green', '● ');
  const head = `${mark}${bold(name)} ended${DOT}${stateOf(named)}${dim(DOT + flat(job.command))}`;
  return (width) => [cut(head, width), ...hang('  ', dim(`/jobs ${name} shows its output`), width)];
}

/** Every line is barred, so that a message cannot pose as moss's own words. */
export function mailView({ from, text }: PeerMail): Block {
  const bar = tint('magenta', '  │ ');
  return (width, isOpen) => [
    ...hang(tint('magenta', '✉ '), `Message from ${flat(from)}`, width),
    ...fold(hang(bar, clean(text).trim(), width, bar), isOpen ? Infinity : MAIL_LINES),
    ...hang('  ', dim('/reply TEXT answers it; /reply alone lets the model'), width),
  ];
}
