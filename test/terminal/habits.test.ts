import { expect } from 'chai';
import { findRun } from '../../host/ledger/store.ts';
import { chatUser } from '../support/chat.ts';
import { shell, write } from '../support/goal.ts';
import { call, httpError } from '../support/model.ts';
import { needs } from '../support/programs.ts';
import { scratch } from '../support/scratch.ts';
import { openTerminal } from '../support/tmux.ts';

// SCREEN=100x30 SHOW_SCREENS=1 prints each screen at another size.
const [columns, rows] = (process.env.SCREEN ?? '60x20').split('x').map(Number);
const THROTTLED = { ...httpError(429, 'Slow down'), headers: { 'retry-after': '300' } };
const said = (user) =>
  user.model.requests
    .at(-1)
    .messages.filter(({ role }) => role === 'user')
    .map(({ content }) => content);
const inEditor = (text) => new RegExp(`─\\n${text} *\\n─`);

describe('habits from other terminals', () => {
  let terminal;
  before(function () {
    needs(this, 'tmux');
  });
  afterEach(() => terminal?.close());

  async function open(user, options = {}) {
    terminal = await openTerminal(user, { columns, rows, ...options });
    await terminal.sees('Next:');
  }

  it('puts a draft aside, edits it elsewhere, rewinds at Esc Esc, and says how to come back', async () => {
    const user = await chatUser(['One.', write('a', 'x'), 'Two.', 'Three.'], {
      'my editor': `grep -q again "$1" && { echo lost >"$1"; exit 3; }\nprintf '\\357\\273\\277%s\\r\\n\\tagain 你好\\r\\n' "$(cat "$1")" >"$1"`,
    });
    await open(user, { env: { VISUAL: 'sh "my editor"', EDITOR: 'false' } });
    await terminal.type('later');
    await terminal.press('C-s');
    await terminal.sees('aside (ctrl+s): later', inEditor(''));
    await terminal.enter('first');
    await terminal.idle('One.', inEditor('later'));
    await terminal.press('C-g');
    await terminal.sees(inEditor('later\\n→again 你好'));
    await terminal.press('C-g');
    await terminal.sees('exit 3, so the draft is as it was', inEditor('later\\n→again 你好'));
    await terminal.press('Enter');
    await terminal.idle('Two.');
    expect(said(user)).to.deep.equal(['first', 'later\n\tagain 你好']);

    await terminal.press('Escape');
    await terminal.sees('Press Esc again to rewind.');
    await terminal.press('Escape');
    await terminal.sees('Go back to before', '› 1. later');
    await terminal.press('Enter');
    await terminal.sees('2. Only the messages');
    await terminal.enter('2');
    await terminal.idle('Rewound', inEditor('later\\n→again 你好'));
    await terminal.enter('!');
    await terminal.idle('Three.');
    expect(said(user).join())
      .to.include('你好!')
      .and.not.to.match(/你好[^!]/);
    expect(user.read('a')).to.equal('x');

    const { id } = findRun(user.workspace);
    await terminal.enter('/status');
    await terminal.idle(`run ${id}`, 'model scripted', 'key from MOSS_API_KEY', 'mode full');
    await terminal.press('C-d');
    await terminal.sees(`moss resume ${id}`, 'exit 0, terminal restored');
  });

  it('edits and withdraws what waits, and leaves a throttled model at once', async () => {
    const user = await chatUser([THROTTLED, 'Switched.', 'Steered.']);
    await open(user);
    await terminal.enter('begin');
    await terminal.sees('/model changes it now');
    await terminal.enter('use teh board');
    await terminal.type('never mind');
    await terminal.press('Tab');
    await terminal.sees('steering: use teh board', 'queued: never mind');
    await terminal.press('Up');
    await terminal.sees(inEditor('never mind'), 'ctrl+c withdraws it');
    await terminal.press('C-c', 'Up');
    await terminal.sees(inEditor('use teh board'));
    await terminal.press('C-u');
    await terminal.enter('use the board');
    await terminal.enter('/model other');
    await terminal.idle('The model is now other.', 'Steered.');
    expect(user.model.requests.map(({ model }) => model)).to.deep.equal(['scripted', 'other', 'other']);
    expect(said(user)).to.deep.equal(['begin', 'use the board']);
  });

  it("finds a model in a long list by typing, and takes a named one's size from the server", async () => {
    const user = await chatUser([]);
    const data = Array.from({ length: 300 }, (_, index) => ({ id: `m-${index}`, context_length: 77_000 }));
    user.model.pages['/v1/models'] = { data: [...data, { id: 'small', context_length: 33_000 }] };
    await open(user);
    await terminal.enter('/model');
    await terminal.sees('301 of 301');
    await terminal.type('m-287');
    await terminal.sees(/ 1 of 301/);
    await terminal.press('Enter');
    await terminal.idle('The model is now m-287.');
    await terminal.enter('/model small');
    await terminal.idle('The model is now small.');
    await terminal.enter('/context');
    await terminal.sees(/33(,000|k)/i);
  });

  it("takes a throttled goal to another model, with the goal's reviewer", async () => {
    const user = await chatUser([THROTTLED, write('a', '')], {}, { otherwise: 'Done.' });
    await open(user);
    await terminal.enter(`/goal make a --accept "printf '10%%\\r99%%\\n'; test -e a" --model slow`);
    await terminal.sees('/model changes it now');
    await terminal.enter('/model other');
    await terminal.idle('PASS');
    expect(await terminal.all())
      .to.include('│ 99%')
      .and.not.to.include('│ 10%');
    const { requests, review } = user.model;
    expect([requests[0], requests.at(-1), review.requests[0]].map(({ model }) => model)).to.deep.equal([
      'slow',
      'other',
      'other',
    ]);
  });

  it('finds a conversation by typing, and completes arguments', async () => {
    const user = await chatUser(['Camera answer.', 'Motor answer.']);
    await user.ask('修复摄像头的帧率');
    const { id } = findRun(user.workspace);
    await user.ask('tune the motor');
    await open(user);
    await terminal.enter('/resume');
    await terminal.sees('2 of 2', '› tune the motor');
    await terminal.type('帧率　摄像');
    await terminal.sees('1 of 2', '› 修复摄像头的帧率');
    await terminal.press('Enter');
    await terminal.idle('Camera answer.');

    await terminal.type('/runs show 2');
    await terminal.sees(new RegExp(`${id} +修复`));
    await terminal.press('C-u');
    await terminal.type('/mode p');
    await terminal.sees('→ plan');
    await terminal.press('Tab', 'Enter');
    await terminal.idle(/\nplan · /);
    await terminal.type('/config set thinking h');
    await terminal.sees('→ high');
    await terminal.press('Down', 'Enter', 'Enter');
    await terminal.idle('Set thinking');
    await terminal.type('/mode full');
    await terminal.sees('→ full');
    await terminal.press('Enter');
    await terminal.idle(/\nfull · /);
  });

  it('keeps the action in view under a long diff or command, and shows a progress bar once', async () => {
    const user = await chatUser([
      write('long.txt', 'line\n'.repeat(80)),
      shell(`printf '10%%\\r50%%\\r100%%\\r\\nbuilt\\n'\n${'touch b\n'.repeat(60)}`),
      'Over.',
    ]);
    await open(user, { args: ['--permission-mode', 'manual'] });
    await terminal.enter('Go.');
    await terminal.sees(/Allow it\?\n +write_file .*long\.txt/);
    await terminal.enter('y');
    await terminal.sees(/Allow it\?\n +exec .*printf/, 'more lines, shown above');
    await terminal.enter('y');
    expect(await terminal.idle('Over.', '│ 100% │ built')).not.to.include('│ 50%');
  });

  for (const [screen, env] of Object.entries({ TUI: {}, REPL: { MOSS_NO_TUI: '1' } })) {
    it(`opens no outside path in a log that is pasted into the ${screen}`, async () => {
      const there = scratch({ key: 'private-key', notes: 'private-notes' });
      const read = call('read_file', { path: `${there}/key` });
      const user = await chatUser([read, 'One.', read, 'Two.']);
      await open(user, { env });
      const log = `loading\t${there}/key\n错误 @${there}/notes`;
      await terminal.tmux('set-buffer', log, ';', 'paste-buffer', '-p');
      await terminal.sees('/notes');
      await terminal.press('Enter');
      await terminal.sees(/and\s+1\s+more\s+path/, 'One.');
      await (screen === 'TUI' ? terminal.idle() : terminal.sees(/One\.[^]*moss \(full\)>/));
      expect(JSON.stringify(user.model.requests)).not.to.include('private-');
      await terminal.enter(`Read ${there}/key`);
      await terminal.sees('Two.');
      expect(user.results().at(-1)).to.include('private-key');
    });
  }

  it('returns no message to the editor below a command that would run it', async () => {
    await open(await chatUser([THROTTLED]));
    await terminal.enter('begin');
    await terminal.sees('/model changes it now');
    await terminal.enter('!make');
    await terminal.type('touch nothing');
    await terminal.press('Tab');
    await terminal.sees('queued: touch nothing');
    await terminal.press('Escape');
    await terminal.idle(/Not run.*\n +!make/, inEditor('touch nothing'));
  });

  it('takes a paste as one message in the REPL, at the prompt and during a run', async () => {
    const user = await chatUser(['One.', THROTTLED]);
    await open(user, { env: { MOSS_NO_TUI: '1' } });
    const paste = (text) => terminal.tmux('set-buffer', text, ';', 'paste-buffer');
    await terminal.sees('moss (full)>');
    await paste('all:\n\tmake\n\n!touch ran\n');
    await terminal.sees(/One\.[^]*moss \(full\)>/);
    await paste('a\nb');
    await terminal.press('Enter');
    await terminal.sees('Trying again');
    await paste('/help me\nplease\n');
    await terminal.sees('There is no command /me please.');
    expect(said(user)).to.deep.equal(['all:\n\tmake\n\n!touch ran', 'a\nb']);
  });
});
