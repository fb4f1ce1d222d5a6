import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import type { Check } from '../../../shared/check/check.ts';
import { isInside } from '../../../shared/paths.ts';

export const real = (path: string): string => (existsSync(path) ? realpathSync(path) : path);

/** The check as it would be if the folder `from` lay at `to`. Its paths outside that folder stay. */
export function movedTo(check: Check, from: string, to: string): Check {
  function move(path: string): string {
    // A path that leads into the folder through a link must move too, or both builds would be one.
    const ways = [join(real(dirname(path)), basename(path)), real(path)];
    const inside = ways.find((way) => isInside(way, real(from)));
    return inside === undefined ? path : join(to, relative(real(from), inside));
  }
  return {
    ...check,
    dir: move(check.dir),
    deploy: Array.isArray(check.deploy) ? check.deploy.map(move) : check.deploy && move(check.deploy),
  };
}
