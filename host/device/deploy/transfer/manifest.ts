// Sends a manifest as the pages that the board lacks. See shared/transfer/pages.ts.
import type { ManifestBatch } from '../../../../shared/generated/moss/board/v1/ManifestBatch.ts';
import type { UploadStart__Output as UploadStart } from '../../../../shared/generated/moss/board/v1/UploadStart.ts';
import { compress } from '../../../../shared/transfer/frames.ts';
import { nameOfPage, PAGE_NAME_BYTES, pagesOf } from '../../../../shared/transfer/pages.ts';
import type { Build } from '../build.ts';

const BATCH_BYTES = 512 * 1024;
/** A page or two go as they are. More is mostly digits in hex, which any quality halves. */
const PLAIN_BYTES = 16 * 1024;
const QUALITY = 2;

export async function* batchesOf(
  { id, knownPages }: UploadStart,
  { entries, digest }: Pick<Build, 'entries' | 'digest'>,
): AsyncGenerator<ManifestBatch> {
  const known = new Map<string, number>();
  for (let at = 0; at < knownPages.length; at += PAGE_NAME_BYTES)
    known.set(knownPages.toString('latin1', at, at + PAGE_NAME_BYTES), at / PAGE_NAME_BYTES + 1);

  let [pages, texts, size]: [number[], Buffer[], number] = [[], [], 0];
  async function batch(): Promise<ManifestBatch> {
    const [plain, isCompressed] = [Buffer.concat(texts), size > PLAIN_BYTES];
    return {
      upload: id,
      digest,
      pages,
      isCompressed,
      text: isCompressed ? await compress(plain, QUALITY) : plain,
    };
  }
  for (const page of pagesOf(entries)) {
    if (size >= BATCH_BYTES) {
      yield await batch();
      [pages, texts, size] = [[], [], 0];
    }
    const number = known.get(nameOfPage(page).toString('latin1'));
    pages.push(number === undefined ? page.length : -number);
    if (number !== undefined) continue;
    texts.push(page);
    size += page.length;
  }
  yield await batch();
}
