// The reservations that this machine last saw. A board that hangs cannot say who has it, just when that matters.
// Every `device exec` passes through here, so each board has a small file that needs no lock and no schema.
import { existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Reservation } from '../../../shared/sharing.ts';
import { writeWhole } from '../../../shared/write.ts';
import { configDir } from '../../config/folder.ts';
import { foldId } from '../registry/id.ts';

const VERSION = 1;

const pathOf = (id: string): string => join(configDir(), 'reservations', `${foldId(id)}.json`);

export function lastSeen(id: string): Reservation | null {
  try {
    const { version, name, key, note, endMs }: Record<string, unknown> = JSON.parse(
      readFileSync(pathOf(id), 'utf8'),
    );
    const leftMs = Number(endMs) - Date.now();
    return version === VERSION && leftMs > 0
      ? { name: String(name), key: String(key), note: String(note), leftMs }
      : null;
  } catch {
    return null;
  }
}

export function remember(id: string, reservation: Reservation | null): void {
  const path = pathOf(id);
  try {
    if (!reservation) return existsSync(path) ? rmSync(path) : undefined;
    const { leftMs, ...holder } = reservation;
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    writeWhole(path, JSON.stringify({ version: VERSION, ...holder, endMs: Date.now() + leftMs }));
  } catch {
    // A settings folder that cannot be written stops no work on a board that answers.
  }
}
