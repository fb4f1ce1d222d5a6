// What a logged tool call did that a checkpoint may not show.
import type { EntryOf } from '../ledger/events.ts';
import type { SideEffect } from '../ledger/events/conversation.ts';
import { analyzeShell } from '../policy/shell/analyze.ts';
import { onlyLooks } from '../policy/shell/looks.ts';
import { BOARD_HOME } from '../policy/shell/step.ts';

export const changesNothing = ({ kind, what }: SideEffect): boolean =>
  kind === 'ran' && analyzeShell(what, { cwd: BOARD_HOME, home: BOARD_HOME }).steps.every(onlyLooks);

/** An older log has no deeds, only words for what each call did. */
export function deedsOf({ deeds, actions, name }: EntryOf<'tool_started'>): SideEffect[] {
  const hasReadOnly = actions.every((action) => /^(\S+: )?(read|fetch) /.test(action));
  return deeds ?? (hasReadOnly ? [] : [{ kind: 'called', what: name }]);
}
