import { expect } from 'chai';
import { isUnreviewed } from '../../host/app/ship.ts';

const attempt = (result: string, isKept: boolean): any[] => [
  { type: 'change_reviewed', result },
  { type: 'attempt_weighed', isKept },
];

describe('the review that counts when a search is shipped', () => {
  it('is that of the best attempt, whatever was said of those that were put back', () => {
    expect(isUnreviewed([...attempt('unanswered', true), ...attempt('clear', false)])).to.equal(true);
    expect(isUnreviewed([...attempt('clear', true), ...attempt('unanswered', false)])).to.equal(false);
  });

  it('is that of a later gain, which was read with all that came before it', () => {
    expect(isUnreviewed([...attempt('unanswered', true), ...attempt('clear', true)])).to.equal(false);
    expect(isUnreviewed([...attempt('clear', true), ...attempt('unanswered', true)])).to.equal(true);
  });
});
