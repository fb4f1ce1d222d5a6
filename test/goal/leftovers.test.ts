import { join } from 'node:path';
import { expect } from 'chai';
import { textAt } from '../support/chat.ts';
import { goalUser, write } from '../support/goal.ts';
import { call } from '../support/model.ts';
import { isAlive, kill } from '../support/processes.ts';
import { needs } from '../support/programs.ts';
import { scratch } from '../support/scratch.ts';
import { startSshd } from '../support/sshd.ts';
import { waitFor } from '../support/wait.ts';

describe("what a goal's model does on a board", function () {
  this.timeout(120_000);
  let board;
  before(async function () {
    needs(this, 'sshd', 'setsid');
    board = await startSshd();
  });
  after(() => board?.stop());

  it("is stopped before the attempt unless it was kept, and is listed; another's process is left alone", async () => {
    const folder = scratch();
    const sleeper = (name) => `sh -c 'echo $$ > ${folder}/${name}; exec sleep 100'`;
    const pidOf = (name) => Number(textAt(folder, name));
    const hidden = `env -i setsid ${sleeper('hidden')} < /dev/null > /dev/null 2>&1 &`;
    const later = (name, input) => call('call_tool', { name, input });
    const stopped = ['plain', 'hidden', 'job', 'service'];
    const names = [...stopped, 'kept', 'users'];
    const countAlive = `n=0; for name in ${stopped.join(' ')}; do kill -0 $(cat ${folder}/$name) 2> /dev/null && ! grep -q ') Z' /proc/$(cat ${folder}/$name)/stat && n=$((n+1)); done`;
    const user = await goalUser(
      [
        call('device_exec', { command: `nohup ${sleeper('plain')} > /dev/null 2>&1 &` }),
        call('device_exec', { command: hidden }),
        later('device_job_start', { command: sleeper('job') }),
        later('device_job_start', { command: sleeper('kept'), keep: true }),
        call('device_deploy', { path: 'app', start: sleeper('service'), health: 'true' }),
        // One that is stopped before its first line would leave no id to look for.
        () => waitFor('each process to start', () => names.every(pidOf) && write('app/speed', '20')),
      ],
      {
        'app/old': '',
        'app/run.sh': `${countAlive}\necho MOSS metric alive=$n speed=$(cat speed 2> /dev/null || echo 7)\n`,
        'check.yaml': 'deploy: app\nrun: sh run.sh\nexpect: ["alive == 0", "speed >= 15"]',
      },
    );
    board.addTo(user, 'rdk-01');
    await user.moss(['device', 'exec', 'rdk-01', `nohup ${sleeper('users')} > /dev/null 2>&1 &`]);
    try {
      const { code, value, all } = await user.goal(
        '--check',
        'check.yaml',
        '--max-repairs',
        '0',
        '--trust-device',
      );
      expect(code, all).to.equal(0);
      expect(names.filter((name) => isAlive(pidOf(name)))).to.deep.equal(['kept', 'users']);
      const kept = value.gates.filter(({ kind }) => kind === 'kept');
      expect(kept).to.have.length(1);
      expect(kept[0].reason).to.include(sleeper('kept'));
      expect(value.changes.files).to.deep.equal(['app/speed']);
      expect(value.changes.board).to.include.members([hidden, sleeper('service')]);
      expect(JSON.stringify(user.model.review.requests[0]))
        .to.include('env -i setsid')
        .and.include('speed 7 → 20');
      for (const words of [
        ['show'],
        ...['md', 'html', 'junit'].map((format) => ['export', '--format', format]),
      ]) {
        const { stdout } = await user.moss(['runs', ...words, value.runId]);
        for (const part of ['app/speed', 'env -i setsid', 'speed 7 → 20', 'not compared'])
          expect(stdout, words.join(' ')).to.include(part);
      }
    } finally {
      for (const pid of ['kept', 'users'].map(pidOf).filter(Boolean)) kill(pid);
    }
  });

  it('is called a fix on the board, where no file changed', async () => {
    const mode = join(scratch(), 'mode');
    const user = await goalUser([call('device_exec', { command: `echo fast > ${mode}` })]);
    board.addTo(user, 'rdk-01');
    const { code, value, all } = await user.goal('--accept', `grep -q fast ${mode}`, '--trust-device');
    expect(code, all).to.equal(0);
    expect(value.gates.find(({ kind }) => kind === 'on_board').reason).to.include(
      'lives on the board and not in the workspace',
    );
  });
});
