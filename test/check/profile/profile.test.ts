import { execFileSync } from 'node:child_process';
import { appendFileSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { evidenceOf, LOCALLY, together, userWith } from '../../support/checks.ts';
import { ROOT } from '../../support/moss.ts';
import { findProgram, needs } from '../../support/programs.ts';
import { scratch } from '../../support/scratch.ts';

const PROFILED = [...LOCALLY, '--profile'];
const workload = (name) => ({ [name]: readFileSync(join(ROOT, 'bench/profile/workloads', name), 'utf8') });
const timed = (run, more = {}) => ({ run, expect: ['fps.mean > 0 for 3s'], maxGap: '3s', ...more });
const topThree = ({ profile }) => profile.slice(0, 3).map((row) => row.function);

describe('moss check --profile', () => {
  before(function () {
    needs(this, 'python3', 'g++', 'addr2line');
  });

  together({
    async 'names the line that waits, past idle threads, and keeps the stacks as evidence'() {
      const user = userWith(timed('python3 waiting.py'), workload('waiting.py'));
      const { value, code } = await user.json([...PROFILED, '--html', 'report.html']);
      expect(code).to.equal(0);
      const cause = value.profile.slice(0, 3).find((row) => row.function === 'read_sensor');
      expect(cause).to.include({ device: 'local', file: 'app/waiting.py', line: 19 });
      expect(value.profile.map((row) => row.function)).not.to.include('heartbeat');
      const { text, folder } = evidenceOf(user);
      expect(text('profile.folded')).to.match(/;read_sensor \(app\/waiting.py:19\) \d+$/m);
      const html = readFileSync(join(user.workspace, 'report.html'), 'utf8');
      expect(html).to.match(/class="flame".*title="read_sensor \(app\/waiting.py\): [\d.]+%"/);
      const { stdout } = await user.moss(['runs', 'show', value.runId]);
      expect(stdout)
        .to.match(/read_sensor +app\/waiting.py:19/)
        .and.include('This run was profiled');
      expect((await user.moss(['runs', 'verify'])).code).to.equal(0);
      appendFileSync(join(folder, 'profile.folded'), 'python3;other 1\n');
      expect((await user.moss(['runs', 'verify'])).all).to.include('profile.folded was changed');
    },

    async 'covers the work that a program does before it prints its one result'() {
      const batch = 'import time\ndef pack():\n    time.sleep(1)\npack()\nprint("MOSS metric size=1")\n';
      const user = userWith({ run: 'python3 batch.py', expect: ['size < 2'] }, { 'batch.py': batch });
      expect(topThree((await user.json(PROFILED)).value)).to.include('pack');
    },

    async "follows a fork, and runs the board's own sitecustomize"() {
      const site = scratch({ 'sitecustomize.py': 'MARK = 7' });
      const run = `python3 -c "import sitecustomize as s, threading as t; assert (s.MARK, t.active_count()) == (7, 1)" && python3 child.py`;
      const user = userWith(timed(run, { env: { PYTHONPATH: site } }), workload('child.py'));
      const { value } = await user.json(PROFILED);
      expect(value.verdict).to.equal('pass');
      expect(topThree(value)).to.include('infer');
    },

    async 'keeps the profile of a detached workload that only SIGKILL stops'() {
      const deaf = `import signal\nfor n in 2, 15: signal.signal(n, signal.SIG_IGN)\nimport busy`;
      const check = timed('PYTHONPATH=. python3 deaf.py', { grace: '200ms' });
      const user = userWith(check, { ...workload('busy.py'), 'deaf.py': deaf });
      const { value: started } = await user.json([...PROFILED, '--detach']);
      const { value } = await user.json(['task', 'resume', started.runId]);
      expect(evidenceOf(user).measurement.notes.join()).to.include('SIGKILL did');
      expect(topThree(value)).to.include('denoise');
    },

    async 'demangles C++ under a script, with its lines and its waits'() {
      const check = timed('sh -c "./motor; true"', { build: 'g++ -O2 -g waiting.cpp -o motor' });
      const { value } = await userWith(check, workload('waiting.cpp')).json(PROFILED);
      const cause = value.profile.slice(0, 3).find((row) => row.function === 'await_motor');
      expect(cause).to.include({ process: 'motor', file: 'app/waiting.cpp', line: 9, calls: 'usleep' });
      expect(topThree(value)).to.include('plan');
    },

    async "breaks none of a C program's sleeps, signals and forks"() {
      const source = readFileSync(join(import.meta.dirname, 'fixtures/manners.c'), 'utf8');
      const check = {
        build: 'cc -O2 -g -pthread manners.c -o manners',
        run: './manners',
        expect: ['fps.count >= 5'],
      };
      const { value } = await userWith(check, { 'manners.c': source }).json(PROFILED);
      expect(value.verdict, value.reason).to.equal('pass');
      expect(topThree(value)).to.include('crunch');
    },

    async 'sees into a Node loop that never yields, and adds nothing to its output'() {
      const user = userWith(timed('node busy.cjs'), workload('busy.cjs'));
      const { value } = await user.json(PROFILED);
      expect(value.profile.slice(0, 2).map((row) => `${row.function} ${row.file}`)).to.include(
        'suppress app/busy.cjs',
      );
      const lines = evidenceOf(user).text('output.log').trim().split('\n');
      expect(lines.filter((line) => !line.includes('MOSS frame'))).to.deep.equal([]);
    },

    async 'says which processes it cannot profile, and why, and judges as ever'() {
      const run = 'env -u LD_PRELOAD ./static > /dev/null & python3 -S locked.py';
      const check = timed(run, { build: 'g++ -O2 -static waiting.cpp -o static' });
      const user = userWith(check, { ...workload('waiting.cpp'), ...workload('locked.py') });
      const { code, stdout } = await user.moss(PROFILED);
      expect(code).to.equal(0);
      expect(stdout).to.match(/python3\S* could not be profiled: Python's -S keeps the sampler from loading/);
      expect(stdout).to.match(/^static .*: it is linked statically/m);
    },

    async 'passes all the same with a compiler that fails, and leaves no sampler behind'() {
      const tools = scratch({ cc: '#!/bin/sh\necho "cc: error: no room" >&2; exit 1' });
      execFileSync('chmod', ['+x', join(tools, 'cc')]);
      const check = timed('./motor', { build: `${findProgram('g++')} -O2 waiting.cpp -o motor` });
      const user = userWith(check, workload('waiting.cpp'), { PATH: `${tools}:${process.env.PATH}` });
      const { code, stdout } = await user.moss(PROFILED);
      expect(code).to.equal(0);
      expect(stdout).to.include('the sampler could not be built (cc: error: no room)');
      expect(readdirSync(user.home, { recursive: true }).join()).not.to.include('sitecustomize');
    },

    async 'loads no sampler unless it is asked to'() {
      const run = 'env | grep -c "sampler\\|node.cjs" | sed "s/^/MOSS frame found=/" || true';
      const { value } = await userWith({ run, expect: ['found <= 0'] }).json(LOCALLY);
      expect(value).to.include({ verdict: 'pass', profile: null });
    },
  });
});
