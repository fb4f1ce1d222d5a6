import { expect } from 'chai';
import fc from 'fast-check';
import picomatch from 'picomatch';
import { splitPath } from '../../host/workspace/file-states.ts';
import { filterFor, narrow } from '../../shared/globs.ts';

const joined = (parts) =>
  fc.array(fc.constantFrom(...parts), { minLength: 1, maxLength: 4 }).map((all) => all.join('/'));
const GLOB_PARTS = [
  '**',
  '*',
  'a',
  'test',
  '{a,test}',
  '*.py',
  '{*_a,a.*}.{py,c}',
  '!(*.pyc)',
  '.*',
  '?',
  'a{,/**}',
  '[ab]',
  '{a{,.{py,c}},test}',
  'a{,[._-]*}.{py,c}',
];
const NAMES = [
  'a',
  'A',
  'b',
  'test',
  'a.py',
  'x_a.c',
  'a.b.py',
  'a.pyc',
  '.git',
  '测试.py',
  'a b',
  'a\\b',
  '..',
  '.',
  '',
];

describe('globs', () => {
  it('picks the paths that picomatch picks, whatever shortcut it takes', () => {
    const paths = fc.array(joined(NAMES), { minLength: 30, maxLength: 60 });
    const rests = fc.array(joined(GLOB_PARTS), { minLength: 1, maxLength: 2 });
    fc.assert(
      fc.property(rests, paths, fc.boolean(), (some, all, nocase) => {
        const [globs, options] = [some.map((rest) => `**/${rest}`), { dot: true, nocase }];
        const matches = picomatch(globs, options);
        const expected = all.filter((path) => matches(path));
        expect(filterFor(globs, options)(all)).to.deep.equal(expected);
        const listing = all.map(splitPath).map(([folder, name]) => [folder, [name]]);
        expect(narrow(listing, globs, options).map((found) => found.join(''))).to.deep.equal(expected);
      }),
      { numRuns: Number(process.env.RUNS ?? 200) },
    );
  });
});
