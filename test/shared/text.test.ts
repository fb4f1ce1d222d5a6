import { execFileSync } from 'node:child_process';
import { expect } from 'chai';
import fc from 'fast-check';
import { formatDuration, parseDuration } from '../../shared/duration.ts';
import { nearest } from '../../shared/spelling.ts';
import { harmless, shellWord } from '../../shared/text.ts';

describe('text', () => {
  it('cannot drive a terminal once made harmless', () => {
    const hostile = fc.string({ unit: fc.constantFrom(...'\x1b\x07\x9b\r\b[]0;2Jm中'.split('')) });
    fc.assert(fc.property(hostile, (text) => !/[\x1b\x07\x9b\r\x08]/.test(harmless(text))));
  });

  it('stays one word in a shell', () => {
    const words = fc.sample(fc.string(), 200);
    const printed = execFileSync('sh', ['-c', `printf '%s\\n' ${words.map(shellWord).join(' ')}`]);
    expect(printed.toString()).to.equal(`${words.join('\n')}\n`);
  });

  it('gives a duration only where the unit is clear', () => {
    expect(['2s', ' 1.5 MIN ', '250ms', '0'].map(parseDuration)).to.deep.equal([2000, 90_000, 250, 0]);
    for (const text of ['5', '-1s', 's', '1y', '']) expect(parseDuration(text), text).to.equal(undefined);
    expect([40, 60_000, 150_000, 28_800_000].map(formatDuration)).to.deep.equal([
      '40ms',
      '60s',
      '2m 30s',
      '8h',
    ]);
  });

  it('is matched to the word that was meant', () => {
    const words = ['check', 'device', 'runs'];
    expect(['chekc', 'Devcies', 'hello'].map((word) => nearest(word, words))).to.deep.equal([
      'check',
      'device',
      undefined,
    ]);
  });
});
