import type { DiskDefinition } from './generated/moss/board/v1/Disk.ts';
import type { ProbesDefinition } from './generated/moss/board/v1/Probes.ts';
import { service } from './wire.ts';

export const Probes = service<ProbesDefinition>('Probes');
export const Disk = service<DiskDefinition>('Disk');

/** The most that one call reads or writes: it must fit in a message. Larger files go by a deploy. */
export const MOST_FILE_BYTES = 3_000_000;
