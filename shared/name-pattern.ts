// Names may be in any script. A pattern for that takes milliseconds to compile, and nearly all names are ASCII.
const IN_ASCII: Record<string, string> = { L: 'A-Za-z', N: '0-9', M: '' };

/** As a RegExp with the flag `u`. `\p{L}`, `\p{N}` and `\p{M}` must stand inside brackets, and not before a dash. */
export function namePattern(source: string): { test: (text: string) => boolean } {
  const ascii = new RegExp(source.replaceAll(/\\p\{([LNM])\}/g, (_, kind: string) => IN_ASCII[kind] ?? ''));
  let whole: RegExp | undefined;
  return {
    test: (text) => (/^[\0-\x7f]*$/.test(text) ? ascii : (whole ??= new RegExp(source, 'u'))).test(text),
  };
}
