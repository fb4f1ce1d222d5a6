// What the backlog's commands share.
import { Exit, MossError } from '../../shared/error.ts';
import { Repository } from '../review/repository.ts';
import { wholeNumber } from '../app/commands/flags.ts';

export const itemNumber = (text: string): number => wholeNumber(1)(text.replace(/^#/, ''));

export const backlogRoot = async (): Promise<string> => (await Repository.around(process.cwd())).root;

/** An item's command and released seals count as the user's own. */
export function rootForEditing(): Promise<string> {
  if (process.env.MOSS_SHELL_ID === undefined) return backlogRoot();
  throw new MossError(Exit.usage, 'The backlog is not changed from a shell that moss started.', {
    next: 'Type it in a terminal of your own, or after /developer.',
  });
}
