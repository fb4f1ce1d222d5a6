import { harmless } from '../../shared/text.ts';
import type { Restored } from '../conversation/checkpoint/restore.ts';

/** A line for each file that a rewind or a restore changed, or had to leave. */
export function formatRestored({ restored, deleted, left }: Restored): string[] {
  const gone = new Set(deleted);
  return [
    ...restored.map((path) => `  ${gone.has(path) ? 'deleted ' : 'put back'}  ${path}`),
    ...left.map(({ path, reason }) => `  left      ${path}: ${reason}`),
  ].map(harmless);
}
