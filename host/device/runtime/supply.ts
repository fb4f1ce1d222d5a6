// The Nodes that this machine can offer a board which has none, best first.
import { closeSync, existsSync, openSync, readSync, statSync } from 'node:fs';
import { refuse } from '../../../shared/error.ts';
import type { LinkOptions } from '../link/link.ts';
import { type Binary, inspectBinary } from './binary.ts';
import { cachedBinary } from './cache.ts';
import { archOf, misfit, type Userland } from './userland.ts';

/** A binary to try on the board, or the reason why this source has none for it. */
export type Offer = { origin: string } & ({ binary: Binary } | { misfit: string });

const OFFICIAL_GLIBC = '2.28';

/** What the official archives call each userland. */
const OFFICIAL_PLATFORMS = new Map([
  ['arm64', 'linux-arm64'],
  ['arm', 'linux-armv7l'],
  ['x64', 'linux-x64'],
]);

function isProgram(path: string): boolean {
  const start = Buffer.alloc(20);
  const file = openSync(path, 'r');
  readSync(file, start);
  closeSync(file);
  return archOf(start) !== undefined || start.toString('latin1', 0, 2) === '#!';
}

/** What `--runtime` names: a program, or an archive that holds `bin/node`. */
export async function namedBinary(path: string): Promise<Binary> {
  if (!existsSync(path) || !statSync(path).isFile()) {
    refuse(
      `The runtime ${path} is not a file.`,
      'Give --runtime a Node binary for the board, or its official archive.',
    );
  }
  const file = await inspectBinary(path);
  return isProgram(path) ? file : cachedBinary(file.sha256, async () => path);
}

/** A distribution's or conda's Node loads libraries that the board does not have. */
function isSelfContained(): boolean {
  return !Object.entries(process.config.variables).some(
    ([name, value]) => name.startsWith('node_shared') && String(value) === 'true',
  );
}

function offer(origin: string, binary: Binary, board: Userland): Offer {
  const why = misfit(binary, board);
  return why === undefined ? { origin, binary } : { origin, misfit: why };
}

export async function* offersFor(
  board: Userland,
  named: string | undefined,
  options: LinkOptions,
): AsyncGenerator<Offer> {
  if (named !== undefined) return yield offer(named, await namedBinary(named), board);
  if (process.platform === 'linux' && process.arch === board.arch && isSelfContained()) {
    yield offer("this machine's Node", await inspectBinary(process.execPath), board);
  }
  const origin = 'the official build';
  const platform = OFFICIAL_PLATFORMS.get(board.arch);
  if (platform === undefined) return yield { origin, misfit: `does not exist for ${board.arch}` };
  const why = misfit({ arch: board.arch, glibc: OFFICIAL_GLIBC }, board);
  if (why !== undefined) return yield { origin, misfit: why };
  const { officialBinary } = await import('./official.ts');
  yield offer(origin, await officialBinary(platform, options), board);
}
