import type { MossError } from '../../../shared/error.ts';
import type { Session } from '../../app/sessions/store.ts';
import { oneLine } from '../../view/line.ts';
import { note, print, printJson } from '../print.ts';
import { formatTable } from '../../view/table.ts';

export const reportUnreadable = (error: MossError): void => note(error.message, 'yellow');

/** Swedish writes local time as ISO 8601 does. */
const localTime = (at: number): string => new Date(at).toLocaleString('sv').slice(0, 16);

export function printSessions(
  sessions: (Session & { excerpt?: string })[],
  json: boolean | undefined,
  none: string,
): void {
  if (json) return printJson({ version: 1, sessions });
  if (sessions.length === 0) return note(none);
  const rows = sessions.map(({ id, updatedAt, prompts, title, excerpt }) => [
    id,
    localTime(updatedAt),
    String(prompts),
    excerpt === undefined ? oneLine(title, 60) : `${oneLine(title, 30)}: …${excerpt}…`,
  ]);
  print(formatTable(['ID', 'LAST USED', 'PROMPTS', 'BEGAN WITH'], rows));
}
