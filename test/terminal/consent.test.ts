import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { chatUser, held } from '../support/chat.ts';
import { initRepository } from '../support/git.ts';
import { shell, write } from '../support/goal.ts';
import { call } from '../support/model.ts';
import { needs } from '../support/programs.ts';
import { routedUser } from '../support/routed.ts';
import { scratch } from '../support/scratch.ts';
import { openTerminal } from '../support/tmux.ts';
import { waitFor } from '../support/wait.ts';

const MANUAL = ['--permission-mode', 'manual'];
const pipe = (user, lines, ...args) => user.moss(args, { input: `${lines.join('\n')}\n` });
const SURFACES = {
  'the TUI': { args: MANUAL },
  'the REPL': { args: MANUAL, env: { MOSS_NO_TUI: '1' } },
  'a bare prompt': { args: ['Go.', ...MANUAL] },
};

/** A clock for moss that no busy machine moves: it goes on when it is told to, and by 100 ms before each Enter. */
function steppedClock() {
  const folder = scratch({
    time: '',
    'clock.cjs': `
      let enters = 0;
      performance.now = () => require('node:fs').statSync(__dirname + '/time').size + 100 * enters;
      const { emit } = process.stdin;
      process.stdin.emit = function (name, keys, ...rest) {
        if (name === 'data') enters += String(keys).split('\\r').length - 1;
        return emit.call(this, name, keys, ...rest);
      };`,
  });
  return {
    env: { NODE_OPTIONS: `--require ${join(folder, 'clock.cjs')}` },
    advance: (ms) => appendFileSync(join(folder, 'time'), Buffer.alloc(ms)),
  };
}

describe('an approval', () => {
  let terminal;
  before(function () {
    needs(this, 'tmux');
  });
  afterEach(() => terminal?.close());

  /** The model asks to touch each name in turn. Its first call waits for `release`. */
  async function asking(surface, names: string[], options = {}) {
    let release;
    const released = new Promise((resolve) => (release = resolve));
    const user = await chatUser([
      ...names.map((name) => () => released.then(() => shell(`touch ${name}`))),
      'Over.',
    ]);
    terminal = await openTerminal(user, { ...SURFACES[surface], rows: 100, ...options });
    if (surface !== 'a bare prompt') {
      await terminal.sees('manual');
      await terminal.enter('Go.');
    }
    await waitFor('the request', () => user.model.requests.length === 1);
    const asks = (name) =>
      terminal.sees(new RegExp(`exec\\(touch ${name}\\)[^]*(esc stops|answer>|Allow\\? )`));
    return { user, release, asks };
  }

  for (const surface of Object.keys(SURFACES)) {
    it(`takes words and pastes for a no in ${surface}, and a choice with Enter for a yes`, async () => {
      const { user, release, asks } = await asking(surface, ['one', 'two', 'three', 'four']);
      release();
      await asks('one');
      await terminal.enter('wait');
      await asks('two');
      await terminal.enter('why');
      await asks('three');
      await terminal.tmux('set-buffer', 'a\nb\n', ';', 'paste-buffer');
      await asks('four');
      await terminal.enter('y');
      await terminal.sees('Over.');
      expect(user.results().slice(0, 3).join('|')).to.match(
        /said no: wait\|.*said no: why\|.*said no: a\sb$/,
      );
      expect(['one', 'two', 'three', 'four'].filter((name) => user.read(name) === '')).to.deep.equal([
        'four',
      ]);
    });

    it(`is not given by what was typed before it opened in ${surface}`, async () => {
      const { user, release, asks } = await asking(surface, ['one']);
      await terminal.type('a');
      await terminal.sees(/(^|> |…)a$/m);
      release();
      await asks('one');
      await terminal.press('Enter');
      if (surface === 'the TUI') await terminal.enter('1');
      await terminal.sees('Over.');
      expect(user.results()[0]).to.include('The user said no');
      expect(user.read('one')).to.equal(undefined);
    });
  }

  it('is not given by an Enter that is held down', async () => {
    const { env, advance } = steppedClock();
    const { user, release, asks } = await asking('the TUI', ['one', 'two'], { env });
    release();
    advance(1000);
    await asks('one');
    await terminal.press('Enter');
    await terminal.sees('touch two', 'waits for you to pause');
    // The key begins to repeat after half a second, and goes on for far longer than a question waits.
    advance(500);
    for (let repeat = 0; repeat < 15; repeat++) await terminal.press('Enter');
    await terminal.type('x');
    await terminal.sees(/─\nx\n─/, 'waits for you to pause');
    advance(1000);
    await asks('two');
    expect([user.read('one'), user.read('two')]).to.deep.equal(['', undefined]);
  });

  /** The lane goes on after the user has stopped the conversation. It asks at `release`. */
  async function withLane(surface) {
    const touch = held(shell('touch one'));
    const user = await routedUser({
      Lead: [call('team_create', { members: [{ name: 'w', role: 'full', task: 'Touch' }] }), 'Waiting.'],
      Touch: [touch.step],
    });
    terminal = await openTerminal(user, { ...SURFACES[surface], rows: 100 });
    await terminal.sees('manual');
    await terminal.enter('Lead');
    await waitFor('both requests', () => user.requests.Touch.length === 1 && user.requests.Lead.length === 2);
    return { user, release: touch.release };
  }

  for (const depth of ['a lane', "a lane's own lane"]) {
    it(`that is left with Esc pauses ${depth}, which asks again when the work goes on`, async () => {
      const delegate = (task) => call('subagent', { task, role: 'full', name: task });
      const user = await routedUser({
        Lead: [delegate(depth === 'a lane' ? 'Touch' : 'Middle'), 'Over.'],
        Middle: [delegate('Touch')],
        Touch: [shell('touch one')],
      });
      terminal = await openTerminal(user, { args: MANUAL, rows: 100 });
      await terminal.idle();
      await terminal.enter('Lead');
      await terminal.sees('Allow it?');
      await terminal.press('Escape');
      expect(await terminal.idle('Interrupted.', 'The lanes are paused.')).not.to.include('Still at work');
      await terminal.enter('/agents');
      await terminal.idle(/Touch +full +paused/);
      expect(user.requests.Touch).to.have.length(1);

      await terminal.enter('/retry');
      await terminal.sees('Allow it?');
      await terminal.enter('y');
      await terminal.idle('Over.');
      expect([user.read('one'), user.requests.Touch.length]).to.deep.equal(['', 2]);
    });
  }

  it('opens for a lane once the user pauses at an idle prompt, where Esc stops the lane too', async () => {
    const { user, release } = await withLane('the TUI');
    await terminal.press('Escape');
    await terminal.idle('Still at work: w');
    await terminal.type('a');
    release();
    await terminal.sees('Allow it?');
    await terminal.press('Escape');
    await terminal.idle('The lanes are paused.');
    await terminal.press('C-u');
    await terminal.enter('/stop');
    await terminal.idle('w · cancelled');
    expect(user.requests.Touch).to.have.length(1);
  });

  for (const order of ['before', 'after']) {
    it(`shares the REPL with a prompt that opens ${order} it`, async () => {
      const { user, release } = await withLane('the REPL');
      if (order === 'after') release();
      if (order === 'after') await terminal.sees('answer>');
      await terminal.press('C-c');
      await terminal.sees('Still at work: w');
      release();
      await terminal.sees(/answer>\s*$/);
      await terminal.enter('y');
      await terminal.sees('← w', /moss \(manual\)>\s*$/);
      expect(user.read('one')).to.equal('');
      await terminal.enter('/exit');
      await terminal.sees('exit 0');
    });
  }

  it('of "always" outlasts a goal with flags of its own, as does a change of mode', async () => {
    const user = await chatUser([shell('touch a'), held('Done.').step]);
    terminal = await openTerminal(user, { rows: 60 });
    await terminal.idle();
    await terminal.enter('/goal make a --accept "test -e a" --permission-mode manual --allow "exec(ls)"');
    await terminal.sees('Allow it?');
    await terminal.enter('a');
    await waitFor('the second request', () => user.model.requests.length === 2);
    await terminal.press('BTab');
    await terminal.sees('accept-edits · scripted');
    await terminal.press('Escape');
    await terminal.idle('Paused.');
    await terminal.enter('/permissions');
    expect(await terminal.idle('stores a rule')).to.match(
      /mode +accept-edits\n +allow +exec\(touch a\)\n +\/perm/,
    );
  });

  it('is needed by a lane that is at work when the mode becomes stricter', async () => {
    let release;
    const released = new Promise((resolve) => (release = resolve));
    const lane = { calls: [{ name: 'subagent', input: { task: 'Touch it.', role: 'full' } }] };
    const user = await chatUser([lane, () => released.then(() => shell('touch one'))]);
    initRepository(user.workspace);
    terminal = await openTerminal(user);
    await terminal.idle();
    await terminal.enter('Go.');
    await waitFor("the lane's request", () => user.model.requests.length === 2);
    await terminal.press('BTab');
    await terminal.sees('manual · scripted');
    release();
    await terminal.sees('Allow it?');
    expect(user.read('one')).to.equal(undefined);
  });
});

describe('a session', () => {
  for (const rule of ['"exec(touch a)"', 'exec(touch a)']) {
    it(`takes an "always" back at /permissions remove ${rule}`, async () => {
      const user = await chatUser([shell('touch a'), 'Done.', shell('touch a'), 'Refused.']);
      const lines = ['go', 'a', '!rm a', `/permissions remove ${rule}`, 'again', 'n'];
      const { stdout } = await pipe(user, lines, ...MANUAL);
      expect(stdout).to.include('Removed exec(touch a)').and.not.include('has no rule');
      expect(user.read('a')).to.equal(undefined);
    });
  }

  it('leaves its stricter mode to a resume, unless that names a mode', async () => {
    const user = await chatUser(['Hello.', write('a', ''), 'Refused.', write('a', ''), 'Written.']);
    await pipe(user, ['hello', '/mode manual']);
    expect((await user.json(['runs', 'show'])).value.status).to.equal('completed');
    expect((await user.moss(['runs', 'verify'])).code).to.equal(0);
    expect((await pipe(user, ['/resume latest'])).stdout).to.include('moss (manual)>');
    expect((await user.ask('write', '-c')).stderr).to.include('As when it last ran: mode manual');
    expect(user.read('a')).to.equal(undefined);
    await user.ask('write', '-c', '--permission-mode', 'full');
    expect(user.read('a')).to.equal('');
  });

  it('does nothing for a command with words that it would drop, and sends no "exit" to the model', async () => {
    const user = await chatUser(['Hello.', 'Again.']);
    const lines = [
      'hello',
      '/clear the cache',
      '/retry with tabs',
      '/devices use local b',
      'more',
      'exit',
      'x',
    ];
    const { stdout } = await pipe(user, lines);
    expect(stdout).to.match(/\/clear takes nothing[^]*\/retry takes nothing[^]*one board/);
    expect(user.model.requests).to.have.length(2);
    expect(JSON.stringify(user.model.requests[1])).to.include('Hello.');
  });
});
