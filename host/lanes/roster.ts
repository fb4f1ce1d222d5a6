// A run's lanes, as a pure fold over its log.
import { standing } from '../conversation/history.ts';
import { entriesOf, type Entry, type EntryOf } from '../ledger/events.ts';
import type { LaneEnd } from '../ledger/events/lanes.ts';
import { hasBeenTold, quote, stampOf } from '../goal/mailbox.ts';

export interface Lane extends Pick<EntryOf<'lane_assigned'>, 'name' | 'role' | 'task' | 'after'> {
  /** That of its run. */
  id: string;
  /** Undefined while it works, or waits to. */
  end?: { state: LaneEnd; reason: string; report: string };
}

const REWOUND = { state: 'cancelled', reason: 'Its work was rewound.', report: '' } as const;

/** Oldest first. A member that was given a second task is there twice. */
export function rosterOf(entries: readonly Entry[]): Lane[] {
  if (!entries.some(({ type }) => type === 'lane_assigned')) return [];
  const log = standing(entries);
  return entriesOf(log, 'lane_assigned').map(({ childId, name, role, task, after }) => {
    const endIn = (some: readonly Entry[]): Lane['end'] =>
      entriesOf(some, 'lane_ended').findLast((entry) => entry.childId === childId);
    return { id: childId, name, role, task, after, end: endIn(log) ?? (endIn(entries) && REWOUND) };
  });
}

export const openLanes = (entries: readonly Entry[]): Lane[] => rosterOf(entries).filter(({ end }) => !end);

export const hasEndedWell = ({ end }: Lane): boolean =>
  end?.state === 'verified' || end?.state === 'reported';

/** The latest of that name, in any letter case. */
export function laneNamed(lanes: Lane[], name: string): Lane | undefined {
  return lanes.findLast((lane) => lane.name.toLowerCase() === name.trim().toLowerCase());
}

export function describeEnd({ name, end }: Lane): string {
  const report = end?.report
    ? `\nIts own report, which proves and approves nothing:\n${quote(end.report)}`
    : '';
  return `Lane ${name}: ${end?.state}. ${end?.reason}${report}`;
}

/** What the model has not been told yet of the lanes that have ended. */
export function newsOf(entries: readonly Entry[]): string[] {
  return rosterOf(entries)
    .filter(({ id, end }) => end && !hasBeenTold(entries, id))
    .map((lane) => `${stampOf(lane.id)} ${describeEnd(lane)}`);
}
