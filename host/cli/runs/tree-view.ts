// A run and its children as they happen, in plain lines on stderr. Each child's lines carry its name.
import type { Listener } from '../../ledger/events.ts';
import { describe } from '../../view/events.ts';
import { oneLine } from '../../view/line.ts';
import { note } from '../print.ts';

const LONGEST_LINE = 200;

export function treeView(): Listener {
  const names = new Map<string, string>();
  return (event, runId) => {
    if (event.type === 'child_enrolled') names.set(event.childId, event.name);
    const name = names.get(runId);
    const { treeNote, goalNote } = describe(event);
    if (event.type === 'sealed' && name === undefined && goalNote) note(...goalNote);
    if (!treeNote) return;
    const [text, style] = treeNote;
    note(`${name === undefined ? '▸' : `  [${name}]`} ${oneLine(text, LONGEST_LINE)}`, style);
  };
}
