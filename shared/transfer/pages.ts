// A manifest travels as pages of text. A page ends where its last path says so, so a file that changes, comes or
// goes alters one page and no other. Only the pages that the board does not have from an earlier upload are sent.
import { hash } from 'node:crypto';
import type { ManifestEntry } from '../manifest.ts';

export const PAGE_NAME_BYTES = 12;
/** One path in this many ends a page. */
const USUAL_ENTRIES = 64;
/** A path and a link's target take up to 4 KiB each, so a page stays well under gRPC's 4 MiB. */
const MOST_ENTRIES = 256;
const KINDS = ['file', 'folder', 'link'] as const;

function endsPage(path: string): boolean {
  let sum = 0;
  for (let at = 0; at < path.length; at++) sum = Math.imul(sum ^ path.charCodeAt(at), 0x9e3779b1) + 1;
  return sum >>> 0 < 2 ** 32 / USUAL_ENTRIES;
}

export function* pagesOf(entries: readonly ManifestEntry[]): Generator<Buffer> {
  let [text, count] = ['', 0];
  for (const { path, kind, mode, size, content } of entries) {
    text += `${path}\0${kind}\0${mode}\0${size}\0${content}\0`;
    if (++count < MOST_ENTRIES && !endsPage(path)) continue;
    yield Buffer.from(text);
    [text, count] = ['', 0];
  }
  if (count > 0) yield Buffer.from(text);
}

export function nameOfPage(page: Buffer): Buffer {
  return hash('sha256', page, 'buffer').subarray(0, PAGE_NAME_BYTES);
}

/** Whether it may list a file of 100 kB or more. This is far quicker than reading its entries. */
export function listsLargeFile(page: Buffer): boolean {
  return /\0\d{6,}\0/.test(page.toString('latin1'));
}

const isCount = (value: number): boolean => Number.isSafeInteger(value) && value >= 0;

/** Leaves out what is not an entry. In a new manifest, the digest then tells. */
export function entriesIn(page: Buffer): ManifestEntry[] {
  const fields = page.toString().split('\0');
  const entries: ManifestEntry[] = [];
  for (let at = 0; at + 5 < fields.length; at += 5) {
    const kind = KINDS.find((known) => known === fields[at + 1]);
    const [mode, size] = [Number(fields[at + 2]), Number(fields[at + 3])];
    if (kind && isCount(mode) && isCount(size))
      entries.push({ path: fields[at] ?? '', kind, mode, size, content: fields[at + 4] ?? '' });
  }
  return entries;
}
