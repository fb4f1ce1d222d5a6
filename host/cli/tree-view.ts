// A run and its children as they happen, in plain lines on stderr. Each child's lines carry its name.
import type { Entry, Listener } from '../ledger/events.ts';
import { describeEntry } from '../view/events.ts';
import { oneLine } from '../view/line.ts';
import { note } from './print.ts';
import type { Style } from '../view/colour.ts';

const LONGEST_LINE = 200;

/** The parent says these of its children, and the verdict that follows says them of the parent. */
const TOLD_ELSEWHERE: Entry['type'][] = ['run_started', 'run_resumed', 'run_ended', 'child_enrolled'];

function styleOf(entry: Entry): Style {
  if (entry.type === 'step_changed') return 'bold';
  if (entry.type === 'gate' || (entry.type === 'attempt_judged' && entry.verdict !== 'pass')) return 'yellow';
  return entry.type === 'notice' || entry.type === 'attempt_judged' ? 'reset' : 'dim';
}

export function treeView(): Listener {
  const names = new Map<string, string>();
  return (event, runId) => {
    if (event.type === 'child_enrolled') names.set(event.childId, event.name);
    if (!('at' in event) || TOLD_ELSEWHERE.includes(event.type)) return;
    const name = names.get(runId);
    if (event.type === 'sealed') {
      if (name === undefined) note(['Sealed', ...event.summary.map((line) => `  ${line}`)].join('\n'), 'dim');
      return;
    }
    const isBookkeeping =
      event.type === 'phase' || (event.type === 'turn' && event.message.text.trim() === '');
    const text = isBookkeeping ? undefined : describeEntry(event);
    if (text === undefined) return;
    note(
      name === undefined ? `▸ ${oneLine(text, LONGEST_LINE)}` : `  [${name}] ${oneLine(text, LONGEST_LINE)}`,
      styleOf(event),
    );
  };
}
