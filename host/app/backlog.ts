// The backlog that `moss evolve` works through.
import { Exit, MossError } from '../../shared/error.ts';
import { addItem, dropItems, type Item, itemIn, loadBacklog, retryItem } from '../evolve/backlog.ts';
import { Repository } from '../review/repository.ts';
import { wholeNumber } from './commands/flags.ts';

export const itemNumber = (text: string): number => wholeNumber(1)(text.replace(/^#/, ''));

const backlogRoot = async (): Promise<string> => (await Repository.around(process.cwd())).root;

/** An item's command and released seals count as the user's own. */
function rootForEditing(): Promise<string> {
  if (process.env.MOSS_SHELL_ID === undefined) return backlogRoot();
  throw new MossError(Exit.usage, 'The backlog is not changed from a shell that moss started.', {
    next: 'Type it in a terminal of your own, or after /developer.',
  });
}

export async function readBacklog(
  id?: number,
): Promise<{ backlog: ReturnType<typeof loadBacklog>; one?: Item }> {
  const backlog = loadBacklog(await backlogRoot());
  return { backlog, one: id === undefined ? undefined : itemIn(backlog, id) };
}

export const addToBacklog = async (item: Parameters<typeof addItem>[1]): Promise<Item> =>
  addItem(await rootForEditing(), item);

export const dropFromBacklog = async (ids: number[]): Promise<Item[]> =>
  dropItems(await rootForEditing(), ids);

export const reopenItem = async (id: number, answer: string, unprotect?: string[]): Promise<Item> =>
  retryItem(await rootForEditing(), id, answer, unprotect);
