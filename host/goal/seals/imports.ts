import { posix } from 'node:path';

const PYTHON_IMPORT = /^[ \t]*(?:from[ \t]+[\w.]+[ \t]+)?import[ \t]+[\w., ]+|^[ \t]*from[ \t]+[\w.]+/gm;
const RELATIVE_SPECIFIER = /\b(?:require|import|from)[\s(]*['"](\.[^'"\n]*)['"]/g;
const SOURCED = /^[ \t]*(?:source|\.)[ \t]+.*?([\w.-]+)["']?[ \t\r]*$/gm;

/** The names, without folder or ending, of the modules that a Python, JavaScript or shell file loads. */
export function importsIn(path: string, text: string): string[] {
  if (path.endsWith('.py')) {
    const words = (text.match(PYTHON_IMPORT) ?? []).flatMap((line) => line.match(/\w+/g) ?? []);
    return words.filter((word) => !['from', 'import', 'as'].includes(word));
  }
  const pattern = /\.[cm]?[jt]sx?$/.test(path) ? RELATIVE_SPECIFIER : SOURCED;
  return [...text.matchAll(pattern)].map(([, specifier = '']) => posix.parse(specifier).name);
}
