import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect } from 'chai';
import { matches } from '../../host/extensions/hooks/hook.ts';
import { findPaths } from '../../host/goal/seals/globs.ts';
import { ignoreFile } from '../../host/workspace/ignore-files.ts';
import { matcherFor } from '../../shared/globs.ts';
import { Mark } from '../../shared/parsers/format.ts';
import { createParser } from '../../shared/parsers/parser.ts';
import { LOCALLY, together, userWith } from '../support/checks.ts';
import { newUser } from '../support/moss.ts';
import { scratch } from '../support/scratch.ts';
import { failureOf } from '../support/tree.ts';

const ENDLESS = String.raw`^(?:\w+\s?)+ q=(\d{1,20})`;
const LINE = 'Loading model weights from the pretrained detector checkpoint folder now.';
const ENDLESS_GLOB = `${'*a'.repeat(14)}*b`;
const LONG_NAME = 'a'.repeat(120);

describe('what a user writes never makes moss wait for ever', () => {
  together({
    async "a check's pattern that backtracks gives no PASS, and is named, also with --log"() {
      const run = `echo "a q=1"; echo "${LINE}"; sleep 100`;
      const user = userWith({ run, metrics: { q: ENDLESS }, expect: 'q < 2 for 60s' }, { log: `${LINE}\n` });
      const checked = await user.moss(LOCALLY);
      expect(checked.code).to.equal(9);
      expect(checked.all).to.include('The pattern for q takes too long');
      const tried = await user.moss(['check', 'check.yaml', '--log', 'app/log']);
      expect(tried.code).to.equal(2);
      expect(tried.stderr).to.include('line 1 of app/log');
    },
    async 'a capture glob that backtracks costs the files, and not the verdict'() {
      const run = `touch ${LONG_NAME}; echo MOSS metric q=1`;
      const { code, all } = await userWith({ run, capture: [ENDLESS_GLOB], expect: 'q < 2' }).moss(LOCALLY);
      expect(code).to.equal(0);
      expect(all).to.match(/No file could be captured: The glob .* takes too long/);
    },
    async 'a pipe that nobody writes to, or a device, is refused as a file'() {
      const user = newUser();
      execFileSync('mkfifo', [join(user.workspace, 'check.yaml')]);
      expect((await user.moss(LOCALLY)).stderr).to.include('nothing was written to it');
      expect((await user.moss(['check', '--log', '/dev/zero'])).stderr).to.include('it is a device');
    },
  });

  it('still reads look-arounds, back-references and long counts', () => {
    const parse = createParser({ metrics: { q: String.raw`(?<=\{)(["'])q\1: (?<value>\d{1,20})(?!%)` } });
    expect(parse(`{"q": 17}`)).to.deep.equal([{ metric: 'q', series: '', value: 17 }]);
  });

  it('stops a supplied parser that is slow on every line, or spins in a promise', () => {
    const slow = '() => { for (const end = Date.now() + 200; Date.now() < end; ); }';
    for (const code of [slow, '() => void Promise.resolve().then(() => { for (;;); })']) {
      const parse = createParser({ name: 'mine', code });
      const marks = Array.from({ length: 1000 }, () => parse('x')).flat();
      expect(marks.map(({ metric }) => metric)).to.deep.equal([Mark.failed]);
    }
  });

  it("ends a hook's matcher, a glob of a rule or a tool, and braces that multiply", async () => {
    expect(() => matches('(\\w+)+!', LONG_NAME)).to.throw('takes too long');
    expect(() => matcherFor([ENDLESS_GLOB], {})(LONG_NAME)).to.throw('takes too long');
    expect(() => ignoreFile([`${'**/a/'.repeat(8)}b`], String)).to.throw('more than 4');
    const walk = findPaths(scratch(), ['{a,b}'.repeat(30)], { ignore: [] });
    expect((await failureOf(walk)).message).to.include('takes too long');
  });
});
