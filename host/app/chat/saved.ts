// What a session looks up in the ledger.
import { existsSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { refuse } from '../../../shared/error.ts';
import { maskedCopy } from '../../../shared/secrets.ts';
import { promptsOf, todosOf } from '../../conversation/history.ts';
import { exportSession, toMarkdown } from '../sessions/exchange.ts';
import { findSession } from '../sessions/store.ts';
import { findRun, runIds, storedRuns, type StoredRun } from '../../ledger/store.ts';
import type { ChatSession } from './session.ts';

/** Of each prompt. The rest of a long one is most often a pasted log. */
const SEARCHED_CHARACTERS = 1000;

export const savedChatId = (workspace: string, reference: string): string =>
  findSession(workspace, reference).id;

export const latestRun = (workspace: string): StoredRun | undefined =>
  [...storedRuns(workspace, { limit: 1 })][0];

/** Undefined where the text is no part of an id. `latest` is the last conversation. */
export function namedRun(workspace: string, text: string): StoredRun | undefined {
  const wanted = text.toLowerCase();
  if (wanted === 'latest') return findSession(workspace);
  const isId = wanted !== '' && runIds(workspace).some((id) => id.startsWith(wanted) || id.endsWith(wanted));
  return isId ? findRun(workspace, wanted) : undefined;
}

/** The conversations with a prompt in them that the session does not have open, the last used first. */
export function otherChats(
  { workspace, chat, mainChat }: ChatSession,
  warn: (text: string) => void,
): { id: string; title: string; prompts: string[]; updatedAt: number }[] {
  const stored = storedRuns(workspace, { kind: ['chat'] }, (error) => warn(error.message));
  return Array.from(stored, ({ id, record, entries }) => ({
    id,
    title: record.goal,
    prompts: promptsOf(entries).map(({ text }) => text.slice(0, SEARCHED_CHARACTERS)),
    updatedAt: entries.at(-1)?.at ?? record.startedAt,
  }))
    .filter(({ id, prompts }) => prompts.length > 0 && id !== chat?.run.id && id !== mainChat?.run.id)
    .sort((a, b) => b.updatedAt - a.updatedAt);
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
