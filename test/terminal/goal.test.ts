import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { findRun } from '../../host/ledger/store.ts';
import { chatUser } from '../support/chat.ts';
import { call } from '../support/model.ts';
import { needs } from '../support/programs.ts';
import { openTerminal } from '../support/tmux.ts';

// The workload runs until the test has seen its figures, so no screen can be missed on a slow machine.
const WORKLOAD = `
import { existsSync, readFileSync } from 'node:fs';
const latency = readFileSync('latency.txt', 'utf8').trim();
setInterval(() => existsSync(process.env.HOME + '/seen-' + latency) ? process.exit() : console.log('MOSS frame latency=' + latency), 33);
`;
const FILES = {
  'app/main.mjs': WORKLOAD,
  'app/latency.txt': '90\n',
  'camera.yaml': 'deploy: app\nrun: node main.mjs\nexpect:\n  - fps.mean >= 2\n  - latency.p90 < 33ms\n',
};

describe('a goal in the TUI', () => {
  let terminal;
  before(function () {
    needs(this, 'tmux');
  });
  afterEach(() => terminal?.close());

  for (const columns of [80, 40]) {
    it(`is measured live, paused, resumed and taken back at ${columns} columns`, async () => {
      const user = await chatUser(
        [
          'It looks fine.',
          { text: 'Looking again.', fault: 'hang' },
          call('read_file', { path: 'app/latency.txt' }),
          call('write_file', { path: 'app/latency.txt', content: '12\n' }),
          'Mended.',
          'It passed.',
          'You are welcome.',
        ],
        FILES,
      );
      const seen = (latency) => writeFileSync(join(user.home, `seen-${latency}`), '');
      terminal = await openTerminal(user, { columns });
      await terminal.idle();
      await terminal.enter("/goal don't lag --check camera.yaml --device local");
      await terminal.sees(
        "Goal don't lag",
        'attempt 1',
        '● verify',
        /fps\s/,
        'min 2',
        '90.0 ms ▲',
        'max 33 ms',
        'link up',
        'cpu',
        /[⠁-⣿]{10}/,
      );
      seen(90);
      await terminal.sees('Attempt 1 FAIL', '● repair', '│ ✗ latency.p90 < 33ms', 'Looking again.');

      await terminal.press('C-c');
      await terminal.idle('Paused.', 'Next: /goal resume');
      expect(findRun(user.workspace).record.status).to.equal('interrupted');
      rmSync(join(user.home, 'seen-90'));
      await terminal.enter('/goal resume');
      await terminal.sees('90.0 ms ▲', /fps\s[^]*min 2/);
      seen(90);
      await terminal.sees(/12\.0 ms (?!▲)/, /fps\s[^]*min 2/, '○ latency.p90 < 33ms');
      seen(12);
      await terminal.idle('PASS', '✓ latency.p90 < 33ms 12 ms', 'Next: /diff');
      expect(findRun(user.workspace).record.verdict).to.equal('pass');

      await terminal.enter('how did it go?');
      await terminal.idle('It passed.');
      await terminal.enter('thanks');
      await terminal.idle('You are welcome.');
      expect(
        JSON.stringify(user.model.requests.at(-1)).match(/ended as/g),
        'the model is told once',
      ).to.have.length(1);

      await terminal.enter('/rewind');
      await terminal.sees("3. goal: don't lag");
      await terminal.press('3');
      await terminal.idle('put back app/latency.txt');
      expect(user.read('app/latency.txt')).to.equal('90\n');
      await terminal.enter('/rewind undo');
      await terminal.idle('Undid the last rewind.');
      expect(user.read('app/latency.txt')).to.equal('12\n');
    });
  }
});
