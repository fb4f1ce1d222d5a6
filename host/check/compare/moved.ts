import { join, relative } from 'node:path';
import type { Check } from '../../../shared/check/check.ts';
import { isInside } from '../../../shared/paths.ts';

/** The check as it would be if the folder `from` lay at `to`. Its paths outside that folder stay. */
export function movedTo(check: Check, from: string, to: string): Check {
  const move = (path: string): string => (isInside(path, from) ? join(to, relative(from, path)) : path);
  return { ...check, dir: move(check.dir), deploy: check.deploy && move(check.deploy) };
}
