// File look-ups that return undefined instead of throwing.
import { closeSync, lstatSync, openSync, readFileSync, readSync, statSync, type BigIntStats } from 'node:fs';
import { decodeText } from '../../../shared/text.ts';

const LARGEST_TEXT_BYTES = 4 * 1024 * 1024;
const ELF_AND_MACH_O = ['7f454c46', 'cffaedfe'];

/** Undefined also where a file now stands in the place of one of its folders. */
export function entryAt(path: string): BigIntStats | undefined {
  try {
    return lstatSync(path, { bigint: true });
  } catch {
    return undefined;
  }
}

/** Undefined unless it is a text file of a script's size. */
export function textOf(path: string): string | undefined {
  try {
    const stats = statSync(path);
    if (!stats.isFile() || stats.size > LARGEST_TEXT_BYTES) return undefined;
    const bytes = readFileSync(path);
    // Windows PowerShell saves its scripts as UTF-16.
    if (bytes[0] === 0xff && bytes[1] === 0xfe) return bytes.toString('utf16le', 2).replaceAll('\r\n', '\n');
    return bytes.includes(0) ? undefined : decodeText(bytes).replaceAll('\r\n', '\n');
  } catch {
    return undefined;
  }
}

export function isCompiled(path: string): boolean {
  try {
    if (!statSync(path).isFile()) return false;
    const start = Buffer.alloc(4);
    const file = openSync(path, 'r');
    readSync(file, start);
    closeSync(file);
    return ELF_AND_MACH_O.includes(start.toString('hex'));
  } catch {
    return false;
  }
}
