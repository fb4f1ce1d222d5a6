import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { findRun } from '../../host/ledger/store.ts';
import { chatUser } from '../support/chat.ts';
import { call } from '../support/model.ts';
import { needs } from '../support/programs.ts';
import { openTerminal } from '../support/tmux.ts';

// The workload runs until the test has seen its figures, so no screen can be missed on a slow machine.
// It gives 45 frames at least, since a rate needs a whole second. Its first run is the goal's baseline, and ends at once.
const WORKLOAD = `
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
if (!existsSync(process.env.HOME + '/baseline')) process.exit(writeFileSync(process.env.HOME + '/baseline', ''));
const latency = readFileSync('latency.txt', 'utf8').trim();
let frames = 0;
setInterval(() => {
  console.log('MOSS frame latency=' + latency);
  if (++frames >= 45 && existsSync(process.env.HOME + '/seen-' + latency)) process.exit();
}, 33);
`;
const FILES = {
  'app/main.mjs': WORKLOAD,
  'app/latency.txt': '90\n',
  'camera.yaml': 'deploy: app\nrun: node main.mjs\nexpect:\n  - fps.mean >= 2\n  - latency.p90 < 33ms\n',
};

const MENDING = [
  call('read_file', { path: 'app/latency.txt' }),
  call('write_file', { path: 'app/latency.txt', content: '12\n' }),
  'Mended.',
];

describe('a goal in the TUI', () => {
  let terminal;
  before(function () {
    needs(this, 'tmux');
  });
  afterEach(() => terminal?.close());

  /** Starts the goal, and watches its first attempt fail. */
  async function failOnce(columns, steps) {
    const user = await chatUser(['It looks fine.', ...steps], FILES);
    const seen = (latency) => writeFileSync(join(user.home, `seen-${latency}`), '');
    terminal = await openTerminal(user, { columns });
    await terminal.idle();
    await terminal.enter("/goal don't lag --check camera.yaml --device local");
    await terminal.sees(
      "Goal don't lag",
      'attempt 1',
      '● verify',
      'min 2',
      '90.0 ms ▲',
      'max 33 ms',
      'link up',
      /[⠁-⣿]{10}/,
    );
    await terminal.enter('keep it simple');
    await terminal.sees('steering: keep it simple');
    seen(90);
    return { user, seen };
  }

  async function pass(user, seen) {
    await terminal.sees(/12\.0 ms (?!▲)/, 'min 2', '○ latency.p90 < 33ms');
    seen(12);
    await terminal.idle('PASS', '✓ latency.p90 < 33ms 12 ms', 'Next: /diff');
    expect(findRun(user.workspace).record.verdict).to.equal('pass');
  }

  it('is measured live, steered while it is judged, and taken back, at 40 columns', async () => {
    const { user, seen } = await failOnce(40, MENDING);
    await pass(user, seen);
    expect(JSON.stringify(user.model.requests[1])).to.include('keep it simple');
    await terminal.enter('/rewind');
    await terminal.sees("1. goal: don't lag");
    await terminal.press('Enter');
    await terminal.idle('put back app/latency.txt');
    expect(user.read('app/latency.txt')).to.equal('90\n');
    await terminal.enter('/rewind undo');
    await terminal.idle('Undid the last rewind.');
    expect(user.read('app/latency.txt')).to.equal('12\n');
  });

  it('is measured live, paused, resumed and told to the chat once, at 80 columns', async () => {
    const pause = { text: 'Looking again.', fault: 'hang' };
    const { user, seen } = await failOnce(80, [pause, ...MENDING, 'It passed.', 'You are welcome.']);
    await terminal.sees('Attempt 1 FAIL', '● repair', '│ ✗ latency.p90 < 33ms was 90 ms', 'Looking again.');
    await terminal.press('C-c');
    await terminal.idle('Paused.', 'Next: /goal resume');
    expect(findRun(user.workspace).record.status).to.equal('interrupted');
    await terminal.enter('/goal resume');
    await pass(user, seen);

    await terminal.enter('how did it go?');
    await terminal.idle('It passed.');
    await terminal.enter('thanks');
    await terminal.idle('You are welcome.');
    expect(JSON.stringify(user.model.requests.at(-1)).match(/ended as \w+/g)).to.deep.equal([
      'ended as PASS',
    ]);
  });
});
