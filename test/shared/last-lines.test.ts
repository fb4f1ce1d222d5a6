import { expect } from 'chai';
import fc from 'fast-check';
import { LastLines } from '../../shared/last-lines.ts';
import { keepSecret } from '../../shared/secrets.ts';

function linesOf(...pieces: string[]) {
  const printed = new LastLines();
  for (const piece of pieces) printed.add(piece);
  return printed.take(3);
}

describe("a command's last lines", () => {
  it('are what a terminal would have left', () => {
    expect(linesOf('one\r\n\n 10%\r 55%\r', '100%\r\x1b[K\nspin |\b/\x07\x1b[3')).to.eql([
      'one',
      '100%',
      'spin /',
    ]);
    expect(linesOf('\x1b]0;title\x07\x1b[2J\x1b[31m红\x1b[0m')).to.eql(['红']);
  });

  it('stay short, however much is printed', () => {
    const lines = linesOf(...Array(50).fill('x'.repeat(100_000)), '\na\nb');
    expect(lines.map(({ length }) => length)).to.eql([400, 1, 1]);
  });

  it('hold no secret and no control character, wherever the stream stands', () => {
    const secret = 'sk-lastlines-9f8e7d6c5b4a';
    keepSecret(secret);
    const coloured = `${secret.slice(0, 9)}\x1b[1m${secret.slice(9)}`;
    const piece = fc.constantFrom(secret, coloured, '\r', '\n', ' \x1b[31m', '\x1b[2K ', '\0', 'ok ', '板');
    fc.assert(
      fc.property(fc.array(piece), fc.nat(), (pieces, cut) => {
        const text = pieces.join('');
        const shown = linesOf(text.slice(0, cut % (text.length + 1))).join(' ');
        expect(shown).not.to.match(/lastli|9f8e7d|[\0-\x1f]/);
      }),
    );
  });
});
