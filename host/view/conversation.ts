// What a screen shows of a conversation's log.
import { standing } from '../conversation/history.ts';
import type { Entry } from '../ledger/events.ts';
import { todoTool } from '../tools/todo.ts';

/** A saved conversation, without what was rewound and without questions that were answered long ago. */
export function replayed(entries: readonly Entry[]): Entry[] {
  return standing(entries).filter(({ type }) => type !== 'approval_requested');
}

export const isTodoCall = (tool: string): boolean => tool === todoTool.name;

/** The list in a `todo_write` call. It is empty if the model's input was malformed. */
export function todosIn(input: unknown): ReturnType<typeof todoTool.input.parse>['todos'] {
  return todoTool.input.safeParse(input).data?.todos ?? [];
}
