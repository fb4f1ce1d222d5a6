// What a conversation did where checkpoints do not look: on a board, outside the workspace, or to ignored files.
import { plural } from '../../../shared/text.ts';
import { changesNothing, deedsOf } from '../../conversation/deeds.ts';
import { entriesOf, type Entry, type EntryOf } from '../../ledger/events.ts';
import type { SideEffect } from '../../ledger/events/conversation.ts';
import { quoted } from '../../policy/decision.ts';

const MOST_NAMED = 3;

function phraseFor(
  { kind, what }: SideEffect,
  { name, input }: EntryOf<'tool_started'>,
  hasWorked: boolean,
): string {
  if (kind === 'called') return `called ${name}`;
  if (kind === 'wrote' && name === 'device_deploy')
    return hasWorked ? 'deployed a release' : 'tried a deploy';
  if (kind === 'wrote') return `${hasWorked ? 'wrote' : 'tried to write'} ${what}`;
  const isKept = typeof input === 'object' && input !== null && 'keep' in input && input.keep === true;
  return isKept && hasWorked ? `started ${quoted(what)} to keep running` : `ran ${quoted(what)}`;
}

/** A sentence for each place. `matters` chooses among the commands that ran in the workspace. */
export function unseenWork(log: Entry[], matters: (command: string) => boolean): string[] {
  const worked = new Map(entriesOf(log, 'tool_finished').map(({ callId, isError }) => [callId, !isError]));
  const places = new Map<string | undefined, Set<string>>();
  for (const call of entriesOf(log, 'tool_started')) {
    for (const deed of deedsOf(call)) {
      const isHere = deed.kind === 'ran' && deed.device === undefined;
      // A measurement's files go to a folder of moss's own.
      const isOwn = deed.kind === 'wrote' && call.name === 'device_measure';
      if (isOwn || (isHere && !matters(deed.what)) || changesNothing(deed)) continue;
      const phrases = places.get(deed.device) ?? new Set();
      places.set(deed.device, phrases.add(phraseFor(deed, call, worked.get(call.callId) ?? false)));
    }
  }
  const sentences = [...places].map(([device, phrases]) => {
    // What is known to last goes first, since only a few are named.
    const all = [...phrases].toSorted((a, b) => Number(a.startsWith('ran ')) - Number(b.startsWith('ran ')));
    const more = all.length > MOST_NAMED ? `, and took ${plural(all.length - MOST_NAMED, 'more step')}` : '';
    return `${device === undefined ? 'The' : `On ${device} the`} model ${all.slice(0, MOST_NAMED).join(', ')}${more}.`;
  });
  const lanes = entriesOf(log, 'child_enrolled').length;
  return lanes > 0 ? [...sentences, `The record of each lane says what it ran.`] : sentences;
}
