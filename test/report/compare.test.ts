import { expect } from 'chai';
import { compareReports } from '../../host/report/compare.ts';
import { every, sensors } from '../support/logs.ts';
import { measured, reportOn } from './reports.ts';

function run({
  rate = 30,
  line = 'MOSS frame latency=10',
  cpu = 20,
  seconds = 6,
  criteria = ['fps > 5 for 5s'],
  ending,
  ...more
}: any = {}) {
  return {
    ...measured(criteria, every(rate, 0, seconds, line), { board: sensors(6, { cpu: () => cpu }), ending }),
    ...more,
  };
}
const compare = (a, b, threshold?) => compareReports(reportOn([a].flat()), reportOn([b].flat()), threshold);
const regressions = (a, b, threshold) =>
  compare(run(a), run(b), threshold).boards[0].changes.flatMap(({ metric, regressed }) =>
    regressed ? [metric] : [],
  );

describe('comparing two runs', () => {
  it("gives each metric's change, and no regression without a threshold", () => {
    const { boards, regressed } = compare(run(), run({ rate: 15, line: 'MOSS frame latency=25' }));
    expect(
      Object.fromEntries(boards[0].changes.map(({ metric, changePercent }) => [metric, changePercent])),
    ).to.eql({
      'fps.mean': -50,
      'fps.min': -50,
      'latency.mean': 150,
      'latency.p99': 150,
      'cpu.mean': 0,
      'cpu.max': 0,
    });
    expect(regressed).to.equal(false);
  });

  it('counts a run that no longer passes, whatever its figures', () => {
    const [a, b] = [reportOn([run()]), reportOn([run()])];
    const ended = (report, verdict) => ({ ...report, record: { ...report.record, verdict } });
    expect(compareReports(ended(a, 'pass'), ended(b, 'fail'), 5).regressed).to.equal(true);
  });

  it('counts only what got worse by more than the threshold', () => {
    expect(regressions({}, { rate: 27 }, 10)).to.eql([]);
    expect(regressions({}, { rate: 26 }, 10)).to.eql(['fps.mean', 'fps.min']);
    expect(regressions({}, { rate: 60, line: 'MOSS frame latency=1' }, 0)).to.eql([]);
    expect(regressions({ line: 'MOSS frame latency=0' }, {}, 10)).to.eql(['latency.mean']);
  });

  it('holds a sensor to the threshold only where a criterion bounds it', () => {
    expect(regressions({}, { cpu: 80 }, 10)).to.eql([]);
    expect(regressions({ criteria: ['fps > 5 for 5s', 'cpu.mean < 90'] }, { cpu: 80 }, 10)).to.eql([
      'cpu.mean',
    ]);
  });

  it('takes a lost metric, a lost board or a newly broken criterion for a regression', () => {
    expect(regressions({}, { line: 'MOSS frame' }, 10)).to.eql(['latency.mean']);
    expect(compare([run(), run({ device: 'b' })], run(), 10)).to.include({ regressed: true });
    const exited = compare(run(), run({ ending: { kind: 'exited', code: 0, atMs: 3000 } }), 10);
    expect(exited.regressed).to.equal(true);
    expect(exited.boards[0].broken[0]).to.contain('exited with status 0');
  });

  it("takes the mean of a run's repeats, and never its baseline's figures", () => {
    const taking = (ms, partOf?) => run({ line: `MOSS frame latency=${ms}`, partOf });
    const repeats = [40, 40, 10].map((ms) => taking(ms, { of: 'repeat' }));
    const cutShort = [taking(30, { of: 'baseline' }), taking(10, { of: 'baseline', isBaseline: true })];
    for (const b of [repeats, cutShort]) {
      const { changes } = compare(taking(10), b, 5).boards[0];
      expect(changes.find(({ metric }) => metric === 'latency.mean')).to.include({ b: 30, regressed: true });
    }
  });

  it('notes where board or conditions differ', () => {
    const other = { device: 'rdk-02', conditions: [['Governor', 'powersave']] };
    expect(compare(run({ conditions: [['Governor', 'performance']] }), run(other)).boards[0].notes).to.eql([
      'Device differs: rdk-01 in A, rdk-02 in B.',
      'Governor differs: performance in A, powersave in B.',
    ]);
  });

  it('never finds "no regression" where there is nothing to compare', () => {
    expect(() => compare([], run(), 5)).to.throw('no measurement');
    expect(() => compare(run({ line: 'hello' }), run(), 5)).to.throw('no figure');
  });
});
