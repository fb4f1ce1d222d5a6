// Where the reservations that this machine last saw are kept.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { configDir } from '../../config/folder.ts';
import { foldId } from '../registry/id.ts';

export const seenPath = (): string => join(configDir(), 'reservations.json');

/** False only if the file surely holds nothing for this board. */
export function mayBeRemembered(id: string): boolean {
  try {
    return foldId(readFileSync(seenPath(), 'utf8')).includes(`"${foldId(id)}"`);
  } catch {
    return false;
  }
}
