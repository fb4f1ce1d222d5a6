import { expect } from 'chai';
import fc from 'fast-check';
import { drawTopic, scoreOf, TOPICS } from '../../host/evolve/directions.ts';
import { advance, START } from '../../host/evolve/machine.ts';

const RULES = { branch: 'b', maxItems: 3, maxFailures: 2 };
const CLEAN = { uncommitted: [], head: 'h', hasIdentity: true, relation: 'merged' };
const item = (state, failures = 0) => ({ id: 1, task: 'T', state, failures });
const surveyed = (changes = {}): any => ({ type: 'surveyed', survey: { ...CLEAN, ...changes } });

describe("evolve's rules", () => {
  it('commit only what was built on a green start, then reviewed, then accepted, whatever happens', () => {
    const usual = [
      surveyed(),
      { type: 'chosen', item: item('open') },
      { type: 'built', commit: 'c' },
      { type: 'passed' },
    ];
    const rare = [
      surveyed({ uncommitted: ['a'] }),
      ...[undefined, item('failed'), item('waiting'), item('open', 1)].map((one) => ({
        type: 'chosen',
        item: one,
      })),
      ...['fell_short', 'needs_person', 'found_nothing', 'overtaken'].map((type) => ({ type, reason: '' })),
    ];
    const event = fc.oneof(
      { arbitrary: fc.constantFrom<any>(...usual), weight: 6 },
      fc.constantFrom<any>(...rare),
    );
    let commits = 0;
    fc.assert(
      fc.property(fc.array(event, { minLength: 150, maxLength: 200 }), (events) => {
        let state = START;
        const steps: string[] = [];
        for (const one of events) {
          const next = advance(state, one, RULES);
          if (next.stage !== state.stage) steps.push(`${state.stage.phase} ${one.type}`);
          if (next.stage.phase === 'building')
            expect([next.green, next.stage.item.state]).to.deep.equal(['h', 'open']);
          if (next.committed.length > state.committed.length) {
            commits++;
            expect(steps.slice(-4).join()).to.equal(
              'building built,reviewing passed,verifying passed,committing passed',
            );
          }
          state = next;
        }
        expect(state.committed.length).to.be.at.most(RULES.maxItems);
      }),
      { seed: 9, numRuns: 60 },
    );
    expect(commits).to.be.above(10);
  });

  it('leave to a person a repository that moss cannot safely add to', () => {
    for (const fault of [
      { head: undefined },
      { hasIdentity: false },
      { checkedOutIn: '/a' },
      { relation: 'diverged' },
    ])
      expect(advance(START, surveyed(fault), RULES).stage).to.nested.include({ 'halt.why': 'needs_person' });
  });

  it('draw topics by their weights, and a recent one less often', () => {
    const rolls = Array.from({ length: 100 }, (_, index) => (index + 0.5) / 100);
    for (const [name, { weight }] of Object.entries(TOPICS))
      expect(rolls.filter((roll) => drawTopic([], roll).topic === name)).to.have.length(weight);
    const earlier: any = ['usability', 'tests', 'tests', 'simplicity'].map((topic) => ({ topic }));
    expect(drawTopic(earlier, 0).weights).to.include({ usability: 15, tests: 5, simplicity: 5 });
  });

  it('score value, fit and evidence up, and difficulty and risk down', () => {
    const marks = (good, bad): any => ({
      value: good,
      fit: good,
      evidence: good,
      difficulty: bad,
      risk: bad,
    });
    expect([marks(5, 1), marks(3, 3), marks(1, 5)].map(scoreOf)).to.deep.equal([100, 50, 0]);
  });
});
