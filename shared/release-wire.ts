import type { ReleasesDefinition } from './generated/moss/board/v1/Releases.ts';
import { service } from './wire.ts';
import { namePattern } from './name-pattern.ts';

export const Releases = service<ReleasesDefinition>('Releases');

/** The raw channel for bulk content. */
export const CONTENT_CHANNEL = 'content';
/** The board answers on it with one byte for each time that this much has arrived. */
export const ACKNOWLEDGED_BYTES = 64 * 1024;
/** That byte says whether the board was waiting for them, or was behind with its own work and held them up. */
export const Acknowledgement = { awaited: '.', heldUp: '!' } as const;

/** An app's name and a folder's key each become one folder on the board. */
export const NAME_PATTERN = namePattern(String.raw`^[\p{L}\p{N}_][\p{L}\p{M}\p{N}._-]{0,59}$`);
