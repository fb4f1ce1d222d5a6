import { expect } from 'chai';
import fc from 'fast-check';
import { analyzeShell } from '../../host/policy/shell/analyze.ts';

const stepsOf = (command, scripts = {}) =>
  analyzeShell(command, { cwd: '/work', home: '/home/me', scripts }).steps;
const started = (command, scripts?) =>
  stepsOf(command, scripts)
    .filter((step) => !step.isLauncher && step.words.length > 0)
    .map((step) => step.words.join(' '));

describe('shell analysis', () => {
  it('finds each part of a compound command, in every branch', () => {
    expect(started('a 1 && b "x y" || c; d | e & if f; then g; else h; fi')).to.deep.equal([
      'a 1',
      'b x y',
      'c',
      'd',
      'e',
      'f',
      'g',
      'h',
    ]);
  });

  it('takes quoted text, comments and here-documents for the data that they are', () => {
    expect(started(`echo 'a; b $(c)' # d\ncat <<'E'\n$(e)\nE`)).to.deep.equal(['echo a; b $(c)', 'cat']);
  });

  it('follows the folder, and forgets a subshell’s', () => {
    const writes = stepsOf('cd out; touch a; (cd /tmp; touch b); echo > ../c; cd; touch d ~/e').flatMap(
      (step) => step.writes,
    );
    expect(writes).to.deep.equal(['/work/out/a', '/tmp/b', '/work/c', '/home/me/d', '/home/me/e']);
  });

  it('tells a file that is executed from one that is only read', () => {
    const scripts = (command) => stepsOf(command).flatMap((step) => step.script ?? []);
    expect(scripts('grep -qx OK hello.txt && python3 -m pytest')).to.deep.equal([]);
    expect(
      scripts(
        './a.sh; bash -eu b.sh x; cd t && env A=1 python3 -u c.py; . d; node --import tsx e.ts; sh < f',
      ),
    ).to.deep.equal(['/work/a.sh', '/work/b.sh', '/work/t/c.py', '/work/t/d', '/work/t/e.ts', '/work/t/f']);
  });

  it('reads the scripts that it is given, with their arguments, once each', () => {
    const scripts = { '/work/a.sh': '#!/bin/sh\r\n./a.sh\r\nsh b.sh "$1"\r\n', '/work/b.sh': 'tool "$@"' };
    expect(started('./a.sh go', scripts)).to.include('tool go');
  });

  it('gives up, and says so, on text that does not parse or has no end', () => {
    const doubling = `a=x; ${'a=$a$a; '.repeat(60)} $a`;
    const loops = `${'for i in 1 2 3 4 5 6 7 8; do '.repeat(9)} x ${'; done'.repeat(9)}`;
    for (const command of [
      'echo "a',
      `${'eval '.repeat(40)}x`,
      `${'sudo '.repeat(20_000)}x`,
      '$('.repeat(5000),
      doubling,
      loops,
    ]) {
      expect(
        stepsOf(command).some((step) => step.unreadable),
        command.slice(0, 30),
      ).to.equal(true);
    }
  });

  it('never throws, whatever the text', () => {
    const pieces = fc.constantFrom(
      ...`sh -c sudo env xargs find -exec eval ssh cd $x \${x:-a} $( ) ( { } ' " \` | & ; < > << x=1 {a,b} * for in do done \\`.split(
        ' ',
      ),
      ' ',
      '\n',
    );
    fc.assert(
      fc.property(fc.array(pieces, { maxLength: 20 }), fc.constantFrom('', ' '), (parts, gap) =>
        Array.isArray(stepsOf(parts.join(gap))),
      ),
      { numRuns: 1000 },
    );
  });
});
