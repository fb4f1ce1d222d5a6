import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { Exit, MossError } from '../../shared/error.ts';
import type { UploadEvent } from '../../shared/generated/moss/board/v1/UploadEvent.ts';
import { CONTENT_CHANNEL, NAME_PATTERN, Releases } from '../../shared/release-wire.ts';
import { takeLock } from '../lock.ts';
import { raw, receiving, streaming, unary, type Context, type Route } from '../routes.ts';
import { syncFolder } from './folder.ts';
import { takeContent, takeManifest, takeRawContent, type Caller } from './upload.ts';

function homeOf({ folder }: Context, kind: 'checks' | 'apps', name: string): string {
  if (NAME_PATTERN.test(name)) return join(folder, kind, name);
  throw new MossError(Exit.usage, `"${name}" cannot be the name of a folder on the board.`);
}

/** Does the work under its folder's lock, and to its own end whether or not the host stays to listen. */
async function* holding(
  context: Context,
  home: string,
  signal: AbortSignal,
  work: (caller: Caller) => Promise<UploadEvent>,
): AsyncGenerator<UploadEvent> {
  const events = new PassThrough({ objectMode: true });
  const tell = (event: UploadEvent): void => void events.write(event);
  const onWaiting = (): void => tell({ step: 'Waiting for another deploy to the same folder' });
  const done = takeLock(`deploy ${home}`, { signal, onWaiting })
    .then((release) => work({ signal, tell }).finally(release))
    .finally(context.stayAwake())
    .finally(() => events.end());
  done.catch(() => {});
  yield* events.iterator({ destroyOnReturn: false });
  yield await done;
}

export function releaseRoutes(context: Context): Route[] {
  return [
    streaming(Releases.SyncFolder, async function* ({ key, clean }, signal) {
      const home = homeOf(context, 'checks', key);
      yield* holding(context, home, signal, async (caller) => ({
        synced: await syncFolder(home, clean, caller),
      }));
    }),
    receiving(Releases.SendManifest, async (batches) => {
      await takeManifest(batches);
      return {};
    }),
    unary(Releases.SendContent, ({ upload, data }) => {
      takeContent(upload, data);
      return {};
    }),
    raw(CONTENT_CHANNEL, takeRawContent),
  ];
}
