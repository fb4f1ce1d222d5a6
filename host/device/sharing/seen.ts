// The reservations that this machine last saw. A board that hangs cannot say who has it, just when that matters.
import * as z from 'zod';
import type { Reservation } from '../../../shared/sharing.ts';
import { readJsonFile, updateJsonFile } from '../../config/json-file.ts';
import { isSameId } from '../registry/device.ts';
import { seenPath } from './seen-file.ts';

const FORMAT = { version: 1 } as const;
/** Two looks at one reservation give ends that differ by the link's delay. */
const SAME_END_MS = 5000;

const seenSchema = z.object({
  device: z.string(),
  name: z.string(),
  key: z.string(),
  note: z.string(),
  /** On this machine's clock. */
  endMs: z.number(),
});
const fileSchema = z.object({ version: z.literal(FORMAT.version), seen: z.array(seenSchema) });

export function lastSeen(id: string): Reservation | null {
  const found = readJsonFile(seenPath(), fileSchema, FORMAT)?.seen.find(({ device }) => isSameId(device, id));
  if (!found || found.endMs <= Date.now()) return null;
  return { name: found.name, key: found.key, note: found.note, leftMs: found.endMs - Date.now() };
}

/** A file that cannot be written stops no work on a board that answers. */
export async function remember(device: string, reservation: Reservation | null): Promise<void> {
  try {
    const known = lastSeen(device);
    const shiftMs = Math.abs((known?.leftMs ?? 0) - (reservation?.leftMs ?? 0));
    if (known?.key === reservation?.key && shiftMs < SAME_END_MS) return;
    const fresh = [reservation ?? []]
      .flat()
      .map(({ leftMs, ...holder }) => ({ device, ...holder, endMs: Date.now() + leftMs }));
    const isKept = (one: z.output<typeof seenSchema>): boolean =>
      !isSameId(one.device, device) && one.endMs > Date.now();
    await updateJsonFile(
      seenPath(),
      fileSchema,
      (file) => ({ ...FORMAT, seen: [...(file?.seen.filter(isKept) ?? []), ...fresh] }),
      FORMAT,
    );
  } catch {
    // `lastSeen` reports a damaged file to whoever relies on it.
  }
}
