import { expect } from 'chai';
import fc from 'fast-check';
import picomatch from 'picomatch';
import { filterFor } from '../../shared/globs.ts';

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
  '..',
  '.',
  '',
];

describe('globs', () => {
  it('picks the paths that picomatch picks, whatever shortcut it takes', () => {
    const paths = fc.array(joined(NAMES), { minLength: 30, maxLength: 60 });
    fc.assert(
      fc.property(joined(GLOB_PARTS), paths, fc.boolean(), (rest, all, nocase) => {
        const [glob, options] = [`**/${rest}`, { dot: true, nocase }];
        const matches = picomatch(glob, options);
        expect(filterFor([glob], options)(all)).to.deep.equal(all.filter((path) => matches(path)));
      }),
      { numRuns: 200 },
    );
  });
});
