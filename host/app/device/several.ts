// One piece of work on several boards: the canaries first, and then the others side by side.
import { type DeviceResult, mapDevices } from '../../device/fleet/each.ts';
import { selectDevices } from '../../device/registry/select.ts';
import type { BoardChoice } from '../boards.ts';
import type { DeviceContext } from './board.ts';

export interface Several<Data> {
  results: DeviceResult<Data>[];
  /** The boards that were left alone, because a canary did not succeed. */
  skipped: string[];
}

export interface Work<Data> {
  on(id: string, context: DeviceContext): Promise<Data>;
  succeeded(data: Data): boolean;
  /** Told as each board ends. */
  onResult?(result: DeviceResult<Data>): void;
}

/** What a board has to say is said under its name. */
function contextOf(id: string, context: DeviceContext): DeviceContext {
  const { warn, onProgress } = context;
  return {
    ...context,
    warn: (text) => warn?.(`${id}: ${text}`),
    onProgress(progress) {
      if (progress.kind === 'notice') onProgress?.({ ...progress, text: `${id}: ${progress.text}` });
      if (progress.kind === 'transfer') onProgress?.({ ...progress, what: `${id}: ${progress.what}` });
    },
  };
}

export const chooseBoards = (choice: BoardChoice): Promise<string[]> => selectDevices(choice);

/** A board that fails stops no other, unless it is a canary. */
export async function onSeveral<Data>(
  ids: string[],
  { canary = ids.length, concurrency }: Pick<BoardChoice, 'canary' | 'concurrency'>,
  work: Work<Data>,
  context: DeviceContext,
): Promise<Several<Data>> {
  const { signal } = context;
  async function attend(id: string): Promise<Data> {
    const data = await work.on(id, contextOf(id, context)).catch((error: unknown) => {
      if (!signal?.aborted) work.onResult?.({ id, ok: false, error });
      throw error;
    });
    work.onResult?.({ id, ok: true, data });
    return data;
  }
  const first = await mapDevices(ids.slice(0, canary), attend, { concurrency, signal });
  const others = ids.slice(canary);
  if (!first.every((result) => result.ok && work.succeeded(result.data)))
    return { results: first, skipped: others };
  return { results: [...first, ...(await mapDevices(others, attend, { concurrency, signal }))], skipped: [] };
}
