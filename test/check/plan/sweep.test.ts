import { expect } from 'chai';
import { readCheck } from '../../../host/app/check.ts';
import { planOf } from '../../../host/check/plan/plan.ts';
import { findRun } from '../../../host/ledger/store.ts';
import { LOCALLY, together, told, userWith } from '../../support/checks.ts';
import { scratch, writeFiles } from '../../support/scratch.ts';
import { startSshd } from '../../support/sshd.ts';

const CHECK = { run: 'sh main.sh', env: { RES: 1, COST: 1 }, expect: ['latency.mean < 50ms'] };
const APP = { 'main.sh': 'echo "MOSS frame latency=$((RES * COST)) score=$RES"' };
const COUNTING = 'echo . >> ~/runs; echo "MOSS frame latency=$(($(wc -l < ~/runs) == 2 ? 60 : 10))"';

describe('moss check --sweep and --repeat', () => {
  together({
    async 'picks the best variant that passes on every board, in one run that verifies and exports'() {
      const user = userWith(CHECK, APP);
      const board = await startSshd();
      try {
        board.addTo(user);
        const sweep = ['--set', 'COST=10', '--sweep', 'RES=2, 4,8', '--maximize', 'score'];
        const { code, value, all } = await user.json([
          'check',
          'check.yaml',
          '--devices',
          'local,board',
          ...sweep,
        ]);
        expect(code, all).to.equal(0);
        expect(value.variants).to.deep.equal([
          { set: { RES: '2' }, verdict: 'pass', value: 2, best: false },
          { set: { RES: '4' }, verdict: 'pass', value: 4, best: true },
          { set: { RES: '8' }, verdict: 'fail', value: 8, best: false },
        ]);
        expect(value.criteria.map(({ observed }) => observed)).to.deep.equal([40, 40]);
        expect(value.figures.find(({ metric }) => metric === 'score').mean).to.equal(4);
      } finally {
        await board.stop();
      }
      const exported = async (format) =>
        (await user.moss(['runs', 'export', 'latest', '--format', format])).stdout;
      expect((await user.moss(['runs', 'show'])).stdout).to.match(/^RES=4 +4 +█{10} +PASS +best$/m);
      expect(await exported('md')).to.include('| RES=4 | 4 | PASS | best |');
      expect(await exported('html')).to.include('RES=4 (best)</text>');
      expect(await exported('junit'))
        .to.include('failures="0"')
        .and.to.include('RES=8: fail, 8');
      expect(await exported('csv')).to.match(/,score,,8,RES=8\r/);
      expect((await user.json(['runs', 'verify'])).value.problems).to.deep.equal([]);
    },

    async 'fails a sweep in which no variant passes'() {
      const { code, value } = await userWith(CHECK, APP).json([...LOCALLY, '--sweep', 'RES=90,60']);
      expect(code).to.equal(1);
      expect(value.reason).to.include('No variant passed. RES=60');
      expect(value.variants.filter(({ best }) => best)).to.deep.equal([]);
    },

    async 'fails if one repeat does, though the last one passed'() {
      const user = userWith(CHECK, { 'main.sh': COUNTING });
      const { code, value } = await user.json([...LOCALLY, '--repeat', '3']);
      expect(code).to.equal(1);
      expect(value.reason).to.include('2 of 3 runs passed. Run 2:');
      expect(value.criteria[0]).to.include({ observed: 60, result: 'fail' });
      expect((await user.json(['runs', 'verify'])).value.problems).to.deep.equal([]);
    },

    async 'resumes after Ctrl+C, but does not mix two builds'() {
      for (const isEdited of [false, true]) {
        const secret = { ...CHECK, env: { ...CHECK.env, API_TOKEN: 'hf_0123456789abcdefXYZ' } };
        const held = 'until [ $RES = 3 ] || [ -e ~/go ]; do sleep 0.05; done';
        const user = userWith(secret, { 'main.sh': `${held}; ${APP['main.sh']}` });
        const started = user.start([...LOCALLY, '--set', 'COST=2', '--sweep', 'RES=3,2,4']);
        await told(started, 'RES=2');
        started.child.kill('SIGINT');
        await started.done;
        writeFiles(user.home, { go: '' });
        if (isEdited) writeFiles(user.workspace, { 'app/main.sh': APP['main.sh'] });
        const { code, value, all } = await user.json(['task', 'resume', findRun(user.workspace).id]);
        expect(code, all).to.equal(isEdited ? 9 : 0);
        expect(value.variants.map(({ best }) => best)).to.deep.equal([false, !isEdited, false]);
      }
    },
  });

  it('refuses a slip for a variable of the check, and takes one that a file or a library may read', async () => {
    const user = userWith({ ...CHECK, env: { LEVEL: '1' } }, { 'main.sh': 'echo $LEVEL2' });
    const { code, stderr } = await user.moss([
      ...LOCALLY,
      '--set',
      'LEVEL2=1',
      '--set',
      'OMP_NUM_THREADS=1',
      '--sweep',
      'LEVL=1,9',
    ]);
    expect(stderr).to.include('the variable LEVL. Did you mean "LEVEL"?');
    expect(code).to.equal(2);
  });

  it('refuses a plan that cannot be carried out', () => {
    const workspace = scratch(APP);
    const subject = { workspace, check: readCheck({ keys: CHECK }, workspace), devices: ['local'] };
    const nine = [1, 2, 3, 4, 5, 6, 7, 8, 9];
    const refusals = [
      [{ sweep: { A: nine, B: nine } }, '81 variants, and at most 64'],
      [{ sweep: { A: [1] }, maximize: 'fsp' }, /no metric "fsp".*fps/],
      [{ sweep: { A: [1] }, minimize: 'latency.average' }, 'no statistic'],
      [{ sweep: { A: [1, 1] } }, 'twice'],
      [{ sweep: { A: [1, ''] } }, 'lacks a value'],
      [{ sweep: { 'A B': [1] } }, 'not the name of a variable'],
      [{ sweep: { A: [1] }, set: { A: 2 } }, 'both set and swept'],
      [{ sweep: { A: [1] }, baseline: 'HEAD' }, 'does not go with'],
      [{ maximize: 'fps' }, 'variants of a sweep'],
      [{ threshold: 5 }, 'needs a baseline'],
      [{ repeat: 2, detach: true }, '--detach'],
    ];
    for (const [asked, words] of refusals) expect(() => planOf(subject, asked)).to.throw(words);
  });
});
