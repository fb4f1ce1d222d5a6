// What a session looks up in the ledger.
import { existsSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { refuse } from '../../../shared/error.ts';
import { maskedCopy } from '../../../shared/secrets.ts';
import { todosOf } from '../../conversation/history.ts';
import { exportSession, toMarkdown } from '../sessions/exchange.ts';
import { findSession, listSessions } from '../sessions/store.ts';
import { storedRuns, type StoredRun } from '../../ledger/store.ts';
import type { ChatSession } from './session.ts';

export const savedChatId = (workspace: string, reference: string): string =>
  findSession(workspace, reference).id;

export const latestRun = (workspace: string): StoredRun | undefined =>
  [...storedRuns(workspace, { limit: 1 })][0];

/** The conversations with a prompt in them that the session does not have open, newest first. */
export function otherChats(
  { workspace, chat, mainChat }: ChatSession,
  warn: (text: string) => void,
): ReturnType<typeof listSessions> {
  return listSessions(workspace, (error) => warn(error.message)).filter(
    ({ id, prompts }) => prompts > 0 && id !== chat?.run.id && id !== mainChat?.run.id,
  );
}

export function todoList({ conversations: [current] }: ChatSession): ReturnType<typeof todosOf> {
  return todosOf(current?.run.entries ?? []);
}

/** As Markdown, or as JSON for a name that ends in .json. It never overwrites. */
export function writeChat(workspace: string, id: string, name: string): void {
  const path = resolve(workspace, name);
  if (existsSync(path)) refuse(`${name} is there already, and is left as it is.`, '/export ANOTHER-NAME.md');
  const file = maskedCopy(exportSession(findSession(workspace, id)));
  writeFileSync(path, /\.json$/i.test(name) ? `${JSON.stringify(file, null, 2)}\n` : toMarkdown(file), {
    flag: 'wx',
  });
}
