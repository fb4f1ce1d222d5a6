import { setTimeout } from 'node:timers/promises';
import { expect } from 'chai';
import { chatUser, held } from '../support/chat.ts';
import { initRepository } from '../support/git.ts';
import { shell, write } from '../support/goal.ts';
import { call } from '../support/model.ts';
import { needs } from '../support/programs.ts';
import { routedUser } from '../support/routed.ts';
import { openTerminal } from '../support/tmux.ts';
import { waitFor } from '../support/wait.ts';

const MANUAL = ['--permission-mode', 'manual'];
const pipe = (user, lines, ...args) => user.moss(args, { input: `${lines.join('\n')}\n` });
const SURFACES = {
  'the TUI': { args: MANUAL },
  'the REPL': { args: MANUAL, env: { MOSS_NO_TUI: '1' } },
  'a bare prompt': { args: ['Go.', ...MANUAL] },
};

describe('an approval', () => {
  let terminal;
  before(function () {
    needs(this, 'tmux');
  });
  afterEach(() => terminal?.close());

  /** The model asks to touch each name in turn. Its first call waits for `release`. */
  async function asking(surface, names: string[]) {
    let release;
    const released = new Promise((resolve) => (release = resolve));
    const user = await chatUser([
      ...names.map((name) => () => released.then(() => shell(`touch ${name}`))),
      'Over.',
    ]);
    terminal = await openTerminal(user, { ...SURFACES[surface], rows: 100 });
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
    const third = held(shell('touch three'));
    const { user, release, asks } = await asking('the TUI', ['one', 'two']);
    user.model.script.splice(1, 0, third.step);
    release();
    await asks('one');
    const answeredAt = performance.now();
    await terminal.press('Enter');
    await asks('two');
    expect(performance.now() - answeredAt, 'time for the key to begin repeating').to.be.above(700);
    await terminal.press('Enter');
    await waitFor('the third request', () => user.model.requests.length === 3);
    const strike = () => terminal.tmux('send-keys', 'Enter', ';', 'capture-pane', '-p');
    await strike();
    third.release();
    await waitFor('the question to wait', async () => (await strike()).includes('waits for you to pause'));
    for (let repeat = 0; repeat < 8; repeat++) await Promise.all([strike(), setTimeout(60)]);
    await asks('three');
    expect(user.read('three')).to.equal(undefined);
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

  it('opens for a lane once the user pauses at an idle prompt', async () => {
    const { release } = await withLane('the TUI');
    await terminal.press('Escape');
    await terminal.idle('Still at work: w');
    await terminal.type('a');
    release();
    await terminal.sees('Allow it?');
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
