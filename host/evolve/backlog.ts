// A repository's backlog. An item may hold a command or unseal a file, so it is stored with the user's settings, out of
// reach of a model's tools and of a checkout.
import { createHash } from 'node:crypto';
import { join } from 'node:path';
import * as z from 'zod';
import { refuse } from '../../shared/error.ts';
import { configDir } from '../config/folder.ts';
import { readJsonFile, updateJsonFile } from '../config/json-file.ts';
import { validateGoal } from '../goal/goal.ts';
import { directionSchema, drawSchema } from './directions.ts';

const FORMAT = { version: 1 } as const;
const LONGEST_TASK = 16_000;
const LONGEST_TITLE = 72;

const itemSchema = z.object({
  id: z.int(),
  task: z.string(),
  /** Must pass, beside the acceptance of every item. */
  accept: z.string().optional(),
  unprotect: z.array(z.string()).optional(),
  /** Set where research proposed it. */
  direction: directionSchema.optional(),
  /** `failed` and `waiting` last until a person retries or drops it. */
  state: z.enum(['open', 'done', 'failed', 'waiting', 'dropped']),
  failures: z.int().default(0),
  /** Why the last try fell short, or what a person has to decide. */
  note: z.string().optional(),
  /** The folder of the last try, and the commit that it began at. */
  draft: z.object({ folder: z.string(), base: z.string() }).optional(),
  /** Stored before the branch moves, so that a crash in between does not have the item built twice. */
  commit: z.string().optional(),
});
export type Item = z.infer<typeof itemSchema>;

const backlogSchema = z.object({
  version: z.int(),
  repository: z.string(),
  items: z.array(itemSchema),
  draws: z.array(drawSchema),
});
export type Backlog = z.infer<typeof backlogSchema>;

export function backlogFolder(root: string): string {
  return join(configDir(), 'evolve', createHash('sha256').update(root).digest('hex').slice(0, 16));
}

const fileOf = (root: string): string => join(backlogFolder(root), 'backlog.json');
const emptyFor = (repository: string): Backlog => ({ ...FORMAT, repository, items: [], draws: [] });

export function loadBacklog(root: string): Backlog {
  return readJsonFile(fileOf(root), backlogSchema, FORMAT) ?? emptyFor(root);
}

/** `edit` changes the backlog in place, under a lock. If it throws, nothing is stored. */
export async function editBacklog<T>(root: string, edit: (backlog: Backlog) => T): Promise<T> {
  let result!: T;
  const change = (backlog = emptyFor(root)): Backlog => {
    result = edit(backlog);
    return backlog;
  };
  await updateJsonFile(fileOf(root), backlogSchema, change, FORMAT);
  return result;
}

export const isUnfinished = ({ state }: Item): boolean => state !== 'done' && state !== 'dropped';

/** One line, fit for a commit's subject. */
export function titleOf({ task }: Pick<Item, 'task'>): string {
  const letters = Array.from(
    task
      .replace(/\n.*/s, '')
      .replaceAll(/[\s\p{Cc}]+/gu, ' ')
      .trim(),
  );
  return letters.length > LONGEST_TITLE
    ? `${letters.slice(0, LONGEST_TITLE - 1).join('')}…`
    : letters.join('');
}

export function itemIn({ items }: Backlog, id: number): Item {
  const item = items.find((one) => one.id === id);
  if (item) return item;
  refuse(`The backlog has no item ${id}.`, 'moss evolve list');
}

function unfinishedIn(backlog: Backlog, id: number): Item {
  const item = itemIn(backlog, id);
  if (item.state !== 'done') return item;
  refuse(`Item ${id} is done: it is commit ${item.commit?.slice(0, 12)}.`);
}

export function appendTo(backlog: Backlog, fields: Omit<Item, 'id' | 'failures'>): Item {
  const item = { id: Math.max(0, ...backlog.items.map(({ id }) => id)) + 1, ...fields, failures: 0 };
  backlog.items.push(item);
  return item;
}

function taskFrom(typed: string): string {
  const task = typed.replaceAll(/\r\n?/g, '\n').trim();
  if (task === '') refuse('The item is empty.', 'Say what to do, in quotes.');
  if (task.length <= LONGEST_TASK) return task;
  refuse(
    `An item holds at most ${LONGEST_TASK} characters.`,
    'Put the detail in a file of the repository, and name that.',
  );
}

export function addItem(
  root: string,
  { task, accept, unprotect }: Pick<Item, 'task' | 'accept' | 'unprotect'>,
): Promise<Item> {
  const fields = { task: taskFrom(task), accept, unprotect };
  validateGoal({ intent: fields.task, accept, unprotect });
  return editBacklog(root, (backlog) => appendTo(backlog, { ...fields, state: 'open' }));
}

/** All of them, or none. One that is being built is then not committed. */
export function dropItems(root: string, ids: number[]): Promise<Item[]> {
  return editBacklog(root, (backlog) =>
    ids.map((id) => Object.assign(unfinishedIn(backlog, id), { state: 'dropped' })),
  );
}

/** Opens an item again. `answer` joins its task, so that the lane and the reviewer both get it. */
export function retryItem(root: string, id: number, answer = '', unprotect: string[] = []): Promise<Item> {
  return editBacklog(root, (backlog) => {
    const item = unfinishedIn(backlog, id);
    validateGoal({ intent: item.task, unprotect });
    if (answer.trim() !== '') item.task = taskFrom(`${item.task}\n\nThe user adds: ${answer}`);
    if (unprotect.length > 0) item.unprotect = [...(item.unprotect ?? []), ...unprotect];
    return Object.assign(item, { state: 'open', failures: 0 });
  });
}
