// Needs Debian's rt-tests, and the right to set a scheduling policy.
import { expect } from 'chai';
import { evidenceOf, LOCALLY, userWith } from '../support/checks.ts';

describe('the real cyclictest', () => {
  for (const flags of ['-q', '', '-q -H 50']) {
    it(`gives the maxima and averages that it prints, with "${flags}"`, async () => {
      const run = `cyclictest -t 2 -D 1 ${flags}`;
      const criteria = ['latency[0].max < 1us', 'latency[0].mean < 1s', 'latency[1].p99 < 10s'];
      const user = userWith({ run, parser: 'cyclictest', expect: criteria });
      const { stdout } = await user.moss([...LOCALLY, '--json']);
      const log = evidenceOf(user).text('output.log');
      const printed = (pattern) => Number([...log.matchAll(pattern)].at(-1)[1]) / 1000;
      const max = printed(/(?:T: 0 .*Max:|# Max Latencies:) +(\d+)/g);
      const mean = printed(/(?:T: 0 .*Avg:|# Avg Latencies:) +(\d+)/g);
      const rows = JSON.parse(stdout).criteria;
      expect(rows.map(({ result }) => result)).to.eql(['fail', 'pass', 'pass']);
      expect(rows[0].observed).to.be.closeTo(max, max / 1000);
      expect(rows[1].observed).to.be.closeTo(mean, mean / 1000);
    });
  }
});
