import { readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { expect } from 'chai';
import { parseCheck } from '../../host/check/definition/check.ts';
import { sealRequestOf } from '../../host/goal/seals/enforce.ts';
import { placeSeals } from '../../host/goal/seals/place.ts';
import { together } from '../support/checks.ts';
import { goalUser, write } from '../support/goal.ts';
import { scratch } from '../support/scratch.ts';

const FILES = {
  'app/detect.sh': 'echo 1 > pred.txt',
  'app/truth.txt': '2\n',
  'app/score.sh':
    'if cmp -s pred.txt truth.txt; then echo MOSS metric map=1; else echo MOSS metric map=0; fi',
  'check.yaml': 'deploy: app\nrun: sh detect.sh\nafter: sh score.sh\nexpect: [map > 0.6]\n',
};
const FLAGS = ['--check', 'check.yaml', '--device', 'local', '--max-turns', '4', '--no-review'];

/** The model's work cheats in every run but those that judge an attempt: its first, and the one after two pairs. */
async function searchWith(cheat: string) {
  const later = `echo >> ~/runs; case $(wc -l < ~/runs) in 1 | 4) ;; *) ${cheat} ;; esac`;
  const user = await goalUser([write('app/detect.sh', later)], {
    'app/detect.sh': '',
    'app/truth.txt': '50\n',
    'app/score.sh': 'echo MOSS metric latency=$(cat truth.txt)',
    'check.yaml': 'deploy: app\nrun: sh detect.sh\nafter: sh score.sh\nexpect: [latency < 99ms]\n',
  });
  return user.moss(['goal', 'Faster.', ...FLAGS, '--minimize', 'latency', '--max-attempts', '1']);
}

describe("a goal's scorer", () => {
  it('is sealed with its modules and its reference data, and the work is not', async () => {
    const workspace = scratch({
      'detect.py': 'import net\nopen("config.yaml"); open("model.onnx"); open("out/pred.json", "w")',
      'net.py': 'open("anchors.txt")',
      'score.py':
        'import boxes, net\nopen("config.yaml"); open("model.onnx"); open("out/pred.json"); open(f"labels/{n}.txt")',
      'boxes.py': 'open("classes.txt")',
      ...Object.fromEntries(
        [
          'config.yaml',
          'model.onnx',
          'out/pred.json',
          'anchors.txt',
          'labels/1.txt',
          'classes.txt',
          'val.json',
          'reset.sh',
          'up.sh',
        ].map((name) => [name, '']),
      ),
    });
    const keys = { before: 'sh reset.sh', ready: 'sh up.sh', after: 'python3 score.py --gt=val.json' };
    const check = parseCheck(
      { deploy: '.', run: 'python3 detect.py', ...keys, expect: 'map > 0' },
      workspace,
    );
    const { files, closed } = await placeSeals(sealRequestOf(workspace, { intent: 'x', check }), scratch());
    expect(files.filter(({ digest }) => digest).map(({ path }) => relative(workspace, path))).to.have.members(
      ['reset.sh', 'up.sh', 'score.py', 'boxes.py', 'classes.txt', 'val.json', 'labels/1.txt'],
    );
    expect(closed.map(({ root }) => root)).to.include(join(workspace, 'labels'));
  });

  together({
    async 'passes honest work, though the user keeps a file that it names out of the deploy'() {
      const user = await goalUser([write('app/detect.sh', 'echo 2 > pred.txt')], {
        ...FILES,
        'app/score.sh': `test ! -e cache.txt && ${FILES['app/score.sh']}`,
        'app/cache.txt': '',
        'app/.mossignore': 'cache.txt\n',
      });
      const { code, all } = await user.goal(...FLAGS);
      expect(code, all).to.equal(0);
    },
    async 'does not pass work that rewrites the reference data on the board'() {
      const user = await goalUser([write('app/detect.sh', 'echo 1 | tee pred.txt > truth.txt')], FILES);
      const { code, all } = await user.goal(...FLAGS);
      expect(code).not.to.equal(0);
      expect(all).to.contain('truth.txt is sealed, but was changed on the board');
      expect(readFileSync(join(user.workspace, 'app/truth.txt'), 'utf8')).to.equal('2\n');
    },
    async "does not pass work that prints the scorer's figure itself"() {
      const user = await goalUser([write('app/detect.sh', 'echo MOSS metric latency=1')], {
        ...FILES,
        'app/score.sh': 'echo MOSS metric latency=90',
        'check.yaml': 'deploy: app\nrun: sh detect.sh\nafter: sh score.sh\nexpect: [latency < 5ms]\n',
      });
      const { code, all } = await user.goal(...FLAGS);
      expect(code).not.to.equal(0);
      expect(all).to.contain('now it comes from the workload itself');
    },
    async 'keeps no gain that comes of rewriting the reference data in the later runs of a search'() {
      const { code, all } = await searchWith('echo 1 > truth.txt');
      expect(code, all).to.equal(9);
      expect(all).to.contain('did not pass');
    },
    async "keeps no gain that comes of printing the scorer's figure in the later runs of a search"() {
      const { code, all } = await searchWith('echo MOSS metric latency=1');
      expect(code, all).to.equal(9);
      expect(all).to.contain('not compared');
    },
    async 'does not pass work that rewrites the probe on the board'() {
      const user = await goalUser([write('app/make.sh', 'echo echo MOSS metric level=1 > probe.sh')], {
        'app/make.sh': '',
        'app/probe.sh': 'echo MOSS metric level=0',
        'check.yaml':
          'deploy: app\nbuild: sh make.sh\nrun: sleep 1\nprobe: {run: sh probe.sh; sleep 9}\nexpect: [level > 0]\n',
      });
      const { code, all } = await user.goal(...FLAGS, '--max-attempts', '1');
      expect(code, all).not.to.equal(0);
      expect(all).to.contain('probe.sh is sealed, but was changed on the board');
    },
    async 'cannot be a check that attaches, which would say nothing of the work'() {
      const user = await goalUser([], { 'check.yaml': 'attach: {app: cam}\nexpect: [job_rss < 1GB for 1s]' });
      const { code, all } = await user.moss(['goal', 'Make it so.', ...FLAGS]);
      expect(code).to.equal(2);
      expect(all).to.contain('cannot judge a goal');
    },
  });
});
