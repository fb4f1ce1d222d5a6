import { expect } from 'chai';
import { namePattern } from '../../shared/name-pattern.ts';

describe('a pattern for names', () => {
  it('accepts what the whole Unicode pattern does, in ASCII and beyond it', () => {
    const source = String.raw`^[\p{L}_][\p{L}\p{M}\p{N}_.@+\\-]{0,2}$`;
    const [pattern, whole] = [namePattern(source), new RegExp(source, 'u')];
    const signs = [
      ...Array.from({ length: 0x100 }, (_, code) => String.fromCodePoint(code)),
      '板',
      '𠀀',
      '٣',
      '\u0301',
    ];
    for (const text of signs.flatMap((sign) => [sign, `a${sign}`, sign.repeat(3), sign.repeat(4)]))
      expect(pattern.test(text), text).to.equal(whole.test(text));
  });
});
