// A measurement's progress on stderr: one live line on a terminal, and a line now and then in a log.
import { formatDuration } from '../../../shared/duration.ts';
import type { Listener } from '../../ledger/events.ts';
import type { Measuring } from '../../ledger/events/check.ts';
import { clearLiveLine, note, showLiveLine } from '../print.ts';
import { describeMeasuring, waitingFor } from '../../view/measuring.ts';

const LOG_EVERY_MS = 10_000;

/** What deserves a line that stays. A terminal shows the stages in its live line. */
function newsIn(state: Measuring, before: Measuring | undefined): string | undefined {
  const { stage, link, detail, totalMs } = state;
  if (link !== (before?.link ?? 'up')) {
    return link === 'lost' ? 'the link is lost; redialling. A running job goes on.' : 'the link is back.';
  }
  if (stage === 'waiting' && (before?.stage !== stage || detail !== before.detail)) return waitingFor(detail);
  if (process.stderr.isTTY || stage === before?.stage) return undefined;
  if (stage === 'building') return 'building';
  if (stage !== 'measuring') return undefined;
  return totalMs === undefined
    ? 'measuring until the workload ends'
    : `measuring for ${formatDuration(totalMs)}`;
}

function liveLineOf(boards: Measuring[]): string {
  const open = boards.filter(({ stage }) => stage !== 'done');
  const [first] = open;
  if (!first) return '';
  const count = boards.length > 1 ? `[${boards.length - open.length} done, ${open.length} running]  ` : '';
  return count + describeMeasuring(first, true);
}

/** Shows `measuring` events, and nothing else: notices are for the caller's own listener. */
export function measurementView(): Listener {
  const boards = new Map<string, Measuring>();
  const loggedAt = new Map<string, number>();
  function log(device: string, text: string): void {
    note(text, 'dim');
    loggedAt.set(device, performance.now());
  }
  return (event) => {
    if (event.type === 'round_started') boards.clear();
    if (event.type !== 'measuring') return;
    const { device } = event;
    const news = newsIn(event, boards.get(device));
    boards.set(device, event);
    if (news !== undefined) log(device, `${device}: ${news}`);
    if (process.stderr.isTTY) {
      // The terminal is raw while a password is being typed.
      if (process.stdin.isRaw) clearLiveLine();
      else showLiveLine(liveLineOf([...boards.values()]));
    } else if (performance.now() - (loggedAt.get(device) ?? Infinity) > LOG_EVERY_MS) {
      log(device, describeMeasuring(event, false));
    }
  };
}
