import { existsSync, readFileSync } from 'node:fs';

const PATH = '/proc/sys/kernel/random/boot_id';

/** Names this boot of this machine. Empty where it is not Linux. */
export const readBootId = (): string => (existsSync(PATH) ? readFileSync(PATH, 'utf8').trim() : '');
