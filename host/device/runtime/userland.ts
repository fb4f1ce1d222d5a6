// What kind of program a board can run, and what kind a file is.

export interface Userland {
  /** As Node names it: arm64, arm, x64, ... */
  arch: string;
  /** Undefined with another C library, or if the board would not say. */
  glibc: string | undefined;
  isMusl: boolean;
}

/** By ELF machine number and word size. */
const ARCHES = new Map([
  ['183/64', 'arm64'],
  ['40/32', 'arm'],
  ['62/64', 'x64'],
  ['3/32', 'ia32'],
  ['243/64', 'riscv64'],
  ['258/64', 'loong64'],
  ['21/64', 'ppc64'],
]);

/** From the first 20 bytes of a file. Undefined if it is not a Linux program. */
export function archOf(header: Buffer): string | undefined {
  if (header.length < 20 || header.toString('latin1', 0, 4) !== '\x7fELF') return undefined;
  const machine = header[5] === 2 ? header.readUInt16BE(18) : header.readUInt16LE(18);
  return ARCHES.get(`${machine}/${header[4] === 2 ? 64 : 32}`) ?? `ELF machine ${machine}`;
}

/** `libc` is what `getconf GNU_LIBC_VERSION` or `ldd --version` printed. */
export function userlandOf(shellHeader: Buffer, libc: string): Userland {
  const glibc = /(?:glibc|gnu libc).*?(\d+\.\d+)\s*$/i.exec(libc)?.[1];
  return { arch: archOf(shellHeader) ?? 'unknown', glibc, isMusl: /musl/i.test(libc) };
}

export function describeUserland({ arch, glibc, isMusl }: Userland): string {
  return `${arch}${isMusl ? ' with musl' : ''}${glibc === undefined ? '' : ` with glibc ${glibc}`}`;
}

export function compareVersions(a: string, b: string): number {
  return a.localeCompare(b, 'en', { numeric: true });
}

/** What a program asks of a board. Undefined is anything. */
export interface Needs {
  arch: string | undefined;
  glibc: string | undefined;
}

/** Why the program cannot run there, as far as that is known without trying. */
export function misfit(needs: Needs, board: Userland): string | undefined {
  if (needs.arch !== undefined && board.arch !== 'unknown' && needs.arch !== board.arch) {
    return `is built for ${needs.arch}`;
  }
  if (needs.glibc === undefined) return undefined;
  const isTooOld = board.glibc !== undefined && compareVersions(board.glibc, needs.glibc) < 0;
  return board.isMusl || isTooOld ? `needs glibc ${needs.glibc} or later` : undefined;
}
