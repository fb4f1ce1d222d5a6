import { expect } from 'chai';
import { shareOf, simulate } from '../../../bench/compare/simulate.ts';
import { differenceOf } from '../../../host/check/compare/statistics.ts';

const QUESTION = { better: 'higher', thresholdPercent: 5, errorRate: 0.05, isLast: true };
const paired = (baseline, candidate, more = {}) =>
  differenceOf({ baseline, candidate, isPaired: true }, { ...QUESTION, ...more });

describe('comparing runs', () => {
  it('fails at most 5% of equal builds, and finds at least 90% of 10% losses, with 3% of noise', () => {
    const [equal, slower] = [0, -0.1].map((change) => simulate({ change, noise: 0.03 }, 200, 7));
    expect(shareOf(equal, 'worse')).to.be.at.most(0.05);
    expect(shareOf(equal, 'same')).to.be.at.least(0.9);
    expect(shareOf(slower, 'worse')).to.be.at.least(0.9);
    expect([...equal, ...slower].filter(({ isCovered }) => isCovered)).to.have.length.of.at.least(380);
  });

  it('says unsure, and does not pass a loss, where the noise is large', () => {
    const slower = simulate({ change: -0.1, noise: 0.2 }, 200, 7);
    expect(shareOf(slower, 'unsure')).to.be.above(0.5);
    expect(shareOf(slower, 'same') + shareOf(slower, 'better')).to.be.at.most(0.025);
  });

  it("gives Student's interval", () => {
    // Differences of 1, 2 and 3 have a standard error of 0.57735, and t(0.975, 2) is 4.30265.
    const { change, low, high } = paired([-10, -10, -10], [-9, -8, -7]);
    expect(change).to.equal(0.2);
    expect(low).to.be.closeTo(-0.048414, 1e-5);
    expect(high).to.be.closeTo(0.448414, 1e-5);
  });

  it('knows which way is better, allows exactly the threshold, and copes with a baseline of 0', () => {
    expect(paired([100, 100], [120, 120]).result).to.equal('better');
    expect(paired([100, 100], [120, 120], { better: 'lower' }).result).to.equal('worse');
    expect(paired([100, 100], [95, 95]).result).to.equal('same');
    expect(paired([0, 0], [0, 0])).to.include({ change: 0, result: 'same' });
    expect(paired([0, 0], [3, 3], { better: 'lower' })).to.include({ change: null, result: 'worse' });
  });
});
