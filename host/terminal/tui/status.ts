// The lines around the editor: what is going on, and what is in force.
import { plural } from '../../../shared/text.ts';
import { runningJobs } from '../../app/chat/jobs.ts';
import type { Mode } from '../../policy/policy.ts';
import { canChangeModel } from '../commands/model.ts';
import { visibleWidth } from '../pi.ts';
import type { Session } from '../session.ts';
import { dim, tint, type Style } from '../../view/colour.ts';
import { laneLines } from '../views/background.ts';
import { panelLines } from '../views/goal.ts';
import { clean, cut, fitting, flat, hang, spread } from '../views/layout.ts';
import { DOT } from '../../view/line.ts';
import { wholeSeconds } from '../../view/measuring.ts';
import { callTitle, replyView } from '../views/messages.ts';

export const FRAME_MS = 120;
const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const MOST_LISTED = 3;
const MOST_LANES = 8;
const NEARLY_FULL_PERCENT = 70;
const MODE_STYLES: Record<Mode, Style> = {
  manual: 'reset',
  'accept-edits': 'green',
  plan: 'cyan',
  auto: 'yellow',
  full: 'yellow',
};

function activityOf(session: Session): string {
  const { feed, steering, work } = session;
  const [call, ...others] = feed.running.values();
  if (work?.controller.signal.aborted) return 'Stopping';
  if (call) return callTitle(call) + (others.length > 0 ? dim(` and ${others.length} more`) : '');
  if (steering.conversation?.isRetrying)
    return `Trying again${canChangeModel(session) ? dim(`${DOT}/model changes it now`) : ''}`;
  if (feed.doing !== '') return flat(feed.doing);
  if (feed.progress.phase === 'verifying') return 'Verifying';
  if (feed.boards.size > 0 && !steering.conversation) return 'Measuring';
  if (feed.draft !== '') return 'Writing';
  if (feed.thought !== '') return `Thinking ${dim(flat(feed.thought.slice(-200)).slice(-60))}`;
  return steering.conversation ? 'Waiting for the model' : 'Working';
}

function activityLine(session: Session, startedAt: number, width: number): string {
  const elapsed = performance.now() - startedAt;
  const spinner = tint('cyan', SPINNER.charAt(Math.floor(elapsed / FRAME_MS) % SPINNER.length));
  const stop = session.feed.progress.phase ? 'esc pauses' : 'esc stops';
  const aside = width < 50 ? wholeSeconds(elapsed) : wholeSeconds(elapsed) + DOT + stop;
  return spread(`${spinner} ${activityOf(session)}`, dim(aside), width);
}

function waitingLines({ steering, queue }: Session, width: number): string[] {
  const all = [
    ...steering.waiting.map((text) => `steering: ${flat(text)}`),
    ...queue.map((text) => `queued: ${flat(text)}`),
  ];
  const more = all.length > MOST_LISTED ? [`and ${plural(all.length - MOST_LISTED, 'other')}`] : [];
  const lines = [...all.slice(0, MOST_LISTED), ...more].map((line) => `  ↳ ${line}`);
  return [...lines, ...(all.length > 0 ? ['    ↑ edits or withdraws the last'] : [])].map((line) =>
    dim(cut(line, width)),
  );
}

/** What goes on under the activity line, in at most `height` rows. */
function workLines({ feed }: Session, width: number, height: number): string[] {
  const lanes = laneLines([...feed.lanes.values()], width, Math.min(MOST_LANES, height));
  const { printed } = feed;
  const shown = printed.slice(Math.max(0, printed.length - (height - lanes.length)));
  return [...shown.map((line) => dim(cut(`  │ ${clean(line)}`, width))), ...lanes];
}

/** It stays within `height`: a line that changes after it has scrolled away would make the screen flicker. */
export function liveLines(session: Session, width: number, height: number, isAsking: boolean): string[] {
  const { work, feed, next } = session;
  if (!work) {
    const advice = next === '' ? [] : hang(dim('  Next: '), dim(flat(next)), width);
    return ['', ...workLines(session, width, height - advice.length - 1), ...advice];
  }
  const waiting = waitingLines(session, width);
  // A goal's panel needs the other half.
  const room = Math.floor(
    (height - waiting.length - 2) / (feed.progress.phase || feed.boards.size > 0 ? 2 : 1),
  );
  const closing = [
    '',
    ...(isAsking
      ? []
      : [activityLine(session, work.startedAt, width), ...workLines(session, width, room), ...waiting]),
  ];
  const panel = isAsking
    ? []
    : panelLines(feed.progress, [...feed.boards.values()], width, height - closing.length);
  const below = panel.length > 0 ? closing.toSpliced(1, 0, ...panel) : closing;
  const draft = feed.draft.trim() === '' ? [] : ['', ...replyView(feed.draft)(width, false)];
  const lines = [...draft, ...below];
  return lines.slice(Math.max(0, lines.length - height));
}

/** Never in tokens: beside the context, the sum over all requests would read as its size. /context has it. */
function costOf({ usage: { costUsd } }: Session): string {
  return costUsd ? `$${costUsd.toFixed(costUsd < 1 ? 3 : 2)} spent` : '';
}

export interface Fullness {
  percent: number;
  /** In tokens. */
  window: number;
}

const compact = (count: number): string =>
  count < 1_000_000 ? `${Math.round(count / 1000)}K` : `${Number((count / 1_000_000).toFixed(1))}M`;

/** On a narrow screen it takes two lines. */
export function statusLines(session: Session, fullness: Fullness | undefined, width: number): string[] {
  const { policy, modelId = 'no model', mainChat, feed } = session;
  const device = feed.boards.size === 1 ? [...feed.boards.keys()].join() : session.device;
  const context = fullness ? `context ${fullness.percent}% of ${compact(fullness.window)}` : '';
  const jobs = runningJobs(session).length;
  const joined = (...parts: string[]): string => parts.filter(Boolean).join(dim(DOT));
  const left = joined(
    tint(MODE_STYLES[policy.mode], policy.mode),
    policy.confinement === 'none' ? '' : policy.confinement,
    mainChat ? tint('magenta', 'tangent') : '',
    dim(flat(modelId)),
    dim(flat(device ?? '')),
    jobs > 0 ? tint('cyan', plural(jobs, 'job')) : '',
  );
  const right = joined(
    tint((fullness?.percent ?? 0) < NEARLY_FULL_PERCENT ? 'dim' : 'yellow', context),
    dim(costOf(session)),
  );
  if (right === '') return [fitting(width, `${left}${dim(`${DOT}shift+tab changes the mode`)}`, left)];
  return visibleWidth(left + right) + 2 <= width
    ? [spread(left, right, width)]
    : [cut(left, width), cut(right, width)];
}
