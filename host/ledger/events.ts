import type { CheckEvent, CheckLiveEvent } from './events/check.ts';
import type { ConversationEvent, ConversationLiveEvent } from './events/conversation.ts';
import type { LaneEvent } from './events/lanes.ts';
import type { PlanEvent } from './events/plan.ts';
import type { RunEvent, RunLiveEvent } from './events/run.ts';
import type { ShardEvent } from './events/shards.ts';
import type { ShipEvent } from './events/ship.ts';
import type { GoalEvent } from './events/goal.ts';

/** Everything that a run's log can hold. */
export type LedgerEvent =
  | RunEvent
  | CheckEvent
  | PlanEvent
  | ConversationEvent
  | GoalEvent
  | LaneEvent
  | ShardEvent
  | ShipEvent;

/** An event as stored, with its time in milliseconds since the epoch. */
export type Entry = LedgerEvent & { at: number };

/** Shown while it happens, and never stored, because a later entry holds the same information. */
export type LiveEvent = RunLiveEvent | CheckLiveEvent | ConversationLiveEvent;

export type Listener = (event: Entry | LiveEvent, runId: string) => void;

export type EntryOf<Type extends Entry['type']> = Extract<Entry, { type: Type }>;

export function entriesOf<Type extends Entry['type']>(
  entries: readonly Entry[],
  type: Type,
): EntryOf<Type>[] {
  return entries.filter((entry): entry is EntryOf<Type> => entry.type === type);
}

export function lastEntry<Type extends Entry['type']>(
  entries: readonly Entry[],
  type: Type,
): EntryOf<Type> | undefined {
  return entries.findLast((entry): entry is EntryOf<Type> => entry.type === type);
}
