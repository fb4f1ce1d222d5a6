// Puts a manifest together from the pages that the host sends and those that it names. See shared/transfer/pages.ts.
import { refuse } from '../../../shared/error.ts';
import type { ManifestBatch__Output as Batch } from '../../../shared/generated/moss/board/v1/ManifestBatch.ts';
import { breathe } from '../../../shared/hashing.ts';
import { digestOf, flawIn, MAX_ENTRIES, type ManifestEntry } from '../../../shared/manifest.ts';
import { decompress } from '../../../shared/transfer/frames.ts';
import { entriesIn } from '../../../shared/transfer/pages.ts';
import { fitHeapTo } from '../../heap.ts';

/** As much as gRPC would take of one that is not compressed. */
const MOST_BATCH_BYTES = 4 * 2 ** 20;

export interface Manifest {
  entries: ManifestEntry[];
  digest: string;
  pages: Buffer[];
}

/** `knownTo` gives the pages that an upload has named to the host. */
export async function readManifest(
  batches: AsyncIterable<Batch>,
  knownTo: (upload: string) => Buffer[],
): Promise<Manifest & { upload: string }> {
  const [entries, pages]: [ManifestEntry[], Buffer[]] = [[], []];
  let [upload, digest] = ['', ''];
  for await (const batch of batches) {
    ({ upload, digest } = batch);
    const known = knownTo(upload);
    const text = batch.isCompressed ? await decompress(batch.text, MOST_BATCH_BYTES) : batch.text;
    let at = 0;
    for (const number of batch.pages) {
      const page = number < 0 ? known[-number - 1] : text.subarray(at, (at += number));
      if (!page) refuse('The board refused the manifest: it names a page that the board does not have.');
      pages.push(page);
      if (entries.push(...entriesIn(page)) > MAX_ENTRIES) throw new Error('The manifest is too long.');
      fitHeapTo(entries.length);
      await breathe();
    }
  }
  const flaw = digestOf(entries) === digest ? flawIn(entries) : 'it does not match its digest';
  if (flaw !== undefined) refuse(`The board refused the manifest: ${flaw}.`);
  return { upload, entries, digest, pages };
}
