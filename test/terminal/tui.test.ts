import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { findRun } from '../../host/ledger/store.ts';
import { chatUser, held, textAt } from '../support/chat.ts';
import { call } from '../support/model.ts';
import { newUser } from '../support/moss.ts';
import { needs } from '../support/programs.ts';
import { startPasswordBoard } from '../support/ssh-servers.ts';
import { openTerminal } from '../support/tmux.ts';
import { waitFor } from '../support/wait.ts';

const MANUAL = ['--permission-mode', 'manual'];
const said = (request) =>
  request.messages
    .filter(({ role }) => role === 'user')
    .map(({ content }) => content)
    .join('\n');

describe('the TUI', () => {
  let terminal;
  before(function () {
    needs(this, 'tmux');
  });
  afterEach(() => terminal?.close());

  for (const columns of [80, 40]) {
    it(`chats, asks, stops and rewinds at ${columns} columns`, async () => {
      const user = await chatUser(
        [
          '## 摄像头 🎥\n\nIt holds **30 FPS**，每一帧都经过模糊处理和边缘检测，然后定位小球。\n\n- one\n- two',
          call('read_file', { path: 'rate.txt' }),
          call('edit_file', { path: 'rate.txt', old_string: '10', new_string: '30' }),
          call('exec', { command: 'touch made && sleep 600' }),
        ],
        { 'rate.txt': 'fps = 10\n' },
      );
      terminal = await openTerminal(user, { columns, args: MANUAL });
      await terminal.idle('Next: /init', 'manual · scripted');

      await terminal.enter('/etc/hosts is 什么?');
      const chat = await terminal.idle('› /etc/hosts is 什么?', '摄像头 🎥', 'It holds 30 FPS', 'context');
      expect(chat).not.to.include('**');
      expect(said(user.model.requests[0])).to.equal('/etc/hosts is 什么?');

      await terminal.enter('raise the rate');
      await terminal.sees('edit_file needs your approval', '1 - fps = 10', '1 + fps = 30', 'Allow it?');
      expect(user.read('rate.txt')).to.equal('fps = 10\n');
      await terminal.press('Enter');
      await terminal.sees('touch made && sleep 600', /until moss exits allow\s+exec\(/);
      await terminal.enter('y');
      await waitFor('the command to start', () => user.read('made') !== undefined);
      await terminal.sees(/[⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏] exec touch/);

      await terminal.press('Escape');
      await terminal.idle('Interrupted. Finished work is kept.');
      expect(user.read('rate.txt')).to.equal('fps = 30\n');
      expect(findRun(user.workspace).record.status).to.equal('interrupted');

      await terminal.enter('/diff');
      await terminal.idle('› /diff', 'made (new)', 'rate.txt 1 - fps = 10 1 + fps = 30');
      await terminal.enter('/rewind');
      await terminal.sees('Go back to before', '1. raise the rate');
      await terminal.press('Enter');
      await terminal.idle('deleted made', 'put back rate.txt', /─\nraise the rate/);
      expect([user.read('rate.txt'), user.read('made')]).to.deep.equal(['fps = 10\n', undefined]);

      await terminal.press('C-c', 'C-c', 'C-c');
      await terminal.sees('exit 0, terminal restored');
      const history = await terminal.all();
      expect(history).to.include('earlier-output');
      expect(history.match(/It holds/g), 'nothing was drawn twice').to.have.length(1);
    });
  }

  it('steers a run, queues behind it, and changes its mode', async () => {
    const first = held(call('exec', { command: 'touch one' }));
    const user = await chatUser([first.step, 'Steered.', 'Queued answer.']);
    terminal = await openTerminal(user, { args: MANUAL });
    await terminal.idle();
    await terminal.enter('begin');
    await waitFor('the request', () => user.model.requests.length === 1);
    await terminal.sees('Waiting for the model');
    await terminal.type('afterwards');
    await terminal.press('Tab');
    await terminal.enter('use tabs');
    await terminal.sees('steering: use tabs', 'queued: afterwards');
    await terminal.press('BTab', 'BTab', 'BTab', 'BTab');
    await terminal.sees('full · scripted');
    first.release();
    await terminal.idle('Queued answer.');
    expect(user.read('one'), 'the new mode reached the running turn').to.equal('');
    expect(said(user.model.requests[1])).to.include('use tabs').and.not.to.include('afterwards');
    expect(said(user.model.requests[2])).to.include('afterwards');
  });

  it('keeps a half-typed message through a question, and passes on what to do instead', async () => {
    const first = held(call('exec', { command: 'touch one' }));
    const user = await chatUser([first.step, 'Understood.']);
    terminal = await openTerminal(user, { args: MANUAL });
    await terminal.idle();
    await terminal.enter('begin');
    await terminal.sees('Waiting for the model');
    await terminal.type('n');
    await terminal.sees(/─\nn\n─/);
    first.release();
    await terminal.sees('Allow it?');
    await terminal.press('Enter');
    await terminal.enter('use make');
    await terminal.idle('Understood.', /─\nn\n─/);
    expect(user.results()[0]).to.include('The user said no: use make');
    expect(user.read('one')).to.equal(undefined);
  });

  it('ends a plan in a question, and codes in the mode chosen', async () => {
    const write = call('write_file', { path: 'a.txt', content: 'a\n' });
    const user = await chatUser([write, 'The plan: write a.txt.', write, 'Written.']);
    terminal = await openTerminal(user);
    await terminal.idle();
    await terminal.enter('/plan add a file');
    await terminal.sees('Ready to code?', 'accept edits', 'approve each', 'keep planning');
    expect(user.read('a.txt')).to.equal(undefined);
    await terminal.enter('1');
    await terminal.idle('Written.', 'Unverified: 1 file changed', 'accept-edits · scripted');
    expect(user.read('a.txt')).to.equal('a\n');
    expect(said(user.model.requests[2])).to.include('Plan mode is off');
  });

  it('folds output, shows control sequences harmlessly, and lays out again after a resize', async () => {
    const command = String.raw`seq 101 130; printf '\033]0;seized\007\033[2J\033[31m板子\n'`;
    const user = await chatUser([
      call('exec', { command }),
      '帧率稳定在每秒三十帧，延迟低于四十毫秒 👍 温度正常，无需更改。',
    ]);
    terminal = await openTerminal(user, { env: { NO_COLOR: '1' }, rows: 50 });
    await terminal.idle();
    await terminal.enter('look');
    expect(await terminal.idle('› look', '│ 板子', '27 more lines', '无需更改')).not.to.include('│ 105');
    expect(await terminal.tmux('display', '-p', '#{pane_title}')).not.to.include('seized');
    expect(await terminal.screen('-e')).not.to.match(/\x1b\[(1|2|3[0-7]|9[0-7])m/);
    await terminal.press('C-o');
    await terminal.idle('│ 105');
    await terminal.resize(30);
    await terminal.idle(/^─{30}\n/m, /^ {2}帧率稳定在每秒三十帧，延迟低\n/m);
    expect(await terminal.all()).to.include('earlier-output');
  });

  it('streams a reply longer than the screen, and never redraws or repeats a line', async () => {
    const numbers = Array.from({ length: 60 }, (_, index) => `row ${index}.`);
    const pieces = ['Intro.\n\n```\n', ...numbers.map((row) => `${row}\n`), '```\n\nThe end.'];
    const chunk = (delta, finish_reason?) =>
      `data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason }] })}\n\n`;
    const send = (response, part) => part.forEach((content) => response.write(chunk({ content })));
    let stream;
    const user = await chatUser([
      { respond: (response) => (stream = response.writeHead(200, { 'content-type': 'text/event-stream' })) },
    ]);
    terminal = await openTerminal(user);
    await terminal.tmux('pipe-pane', `cat >${join(user.home, 'written')}`);
    await terminal.idle();
    await terminal.enter('go');
    await waitFor('the request', () => stream);
    send(stream, pieces.slice(0, 31));
    await terminal.sees('row 29.', 'Writing');
    send(stream, pieces.slice(31, 51));
    await terminal.sees('row 49.', 'Writing');
    send(stream, pieces.slice(51));
    stream.end(`${chunk({}, 'stop')}data: [DONE]\n\n`);
    await terminal.idle('The end.');
    expect((await terminal.all()).match(/row \d+\./g)).to.deep.equal(numbers);
    await waitFor('the copy of the output', () => textAt(user.home, 'written')?.includes('The end.'));
    expect(textAt(user.home, 'written')).not.to.include('\x1b[2J');
  });

  it('completes, takes a paste as one message, and recalls it in the next session', async () => {
    const user = await chatUser(['Seen.'], { 'src/相机 pipeline.py': '' });
    terminal = await openTerminal(user);
    await terminal.idle();
    await terminal.type('/tod');
    await terminal.sees("Show the model's todo list");
    await terminal.press('Enter');
    await terminal.idle('keeps no todo list');
    await terminal.type('read @pipe');
    await terminal.sees('→ src/相机 pipeline.py');
    await terminal.press('Tab');
    await terminal.tmux('set-buffer', 'and this\n/clear', ';', 'paste-buffer', '-p');
    await terminal.press('Enter');
    await terminal.idle('Seen.');
    expect(said(user.model.requests[0])).to.equal(
      'read @"src/相机 pipeline.py" and this\n/clear\n\n<attached path="src/相机 pipeline.py">\nThe file is empty.\n</attached>',
    );
    await terminal.enter('/copy');
    await terminal.idle('clipboard');
    expect(await terminal.tmux('show-buffer')).to.equal('Seen.');
    await terminal.press('C-d');
    await terminal.sees('exit 0, terminal restored');
    await terminal.close();

    terminal = await openTerminal(user, { args: ['--continue'] });
    await terminal.idle('Last run', 'Seen.');
    await terminal.press('C-r');
    await terminal.type('TOD');
    await terminal.sees('> TOD', /› \/todos\nhistory/);
    await terminal.press('Enter');
    await terminal.sees(/─\n\/todos\n─/);
  });

  it('rings when it needs the user, and restores the terminal when it is told to end', async () => {
    const user = await chatUser([call('exec', { command: 'touch x' })]);
    terminal = await openTerminal(user, { args: MANUAL });
    await terminal.idle();
    await terminal.enter('/bell on');
    await terminal.idle('The bell is on.');
    await terminal.enter('go');
    await terminal.sees('Allow it?');
    expect(await terminal.tmux('display', '-p', '#{window_bell_flag}')).to.equal('1\n');
    process.kill(Number(readFileSync(terminal.pidFile, 'utf8')), 'SIGTERM');
    await terminal.sees('exit 130, terminal restored');
    expect(await terminal.tmux('display', '-p', '#{cursor_flag}')).to.equal('1\n');
    expect(user.read('x')).to.equal(undefined);
    expect(findRun(user.workspace).record.status).to.equal('interrupted');
  });

  for (const env of [{}, { MOSS_NO_TUI: '1' }]) {
    it(`asks for a board's password, and shows and keeps it nowhere${env.MOSS_NO_TUI ? ', as the REPL does' : ''}`, async () => {
      const user = await chatUser([], { 'c.yaml': 'run: "true"\nexpect: [temp < 85]\n' });
      const refusal = held(undefined);
      const board = await startPasswordBoard({ password: 'another', beforeVerdict: refusal.step });
      board.addTo(user, 'x5');
      terminal = await openTerminal(user, { env });
      await terminal.sees('Next:', 'full');
      await terminal.enter('/check c.yaml');
      await terminal.sees(/password/i);
      await terminal.enter('sunset 密码');
      await waitFor('the password to be tried', () => board.offered.includes('sunset 密码'));
      // The second question looks like the first, so the first has to be gone before it comes.
      await terminal.sees(/^(?![^]*not shown)/);
      refusal.release();
      await terminal.sees(/(\(not shown\)[^]*|answer>[^]*answer>\s*)$/);
      await terminal.type('sunset');
      await terminal.press('C-c');
      await terminal.sees('Paused.', /(─|moss \(full\)>.*)\n/);
      await terminal.press('Up');
      await terminal.sees(/(─\n|> )\/check c\.yaml\n(─|\n*$)/);
      expect(await terminal.all()).not.to.include('sunset');
      expect(readFileSync(join(user.env.MOSS_CONFIG_DIR, 'history.json'), 'utf8')).not.to.include('sunset');
      await board.stop();
    });
  }

  it('leads into setup where there is no model', async () => {
    const { model } = await chatUser(['Hello from the new model.']);
    terminal = await openTerminal(newUser());
    await terminal.sees('Set up a model?');
    await terminal.press('Enter');
    for (const [question, answer] of [
      ['Provider [', 'openai-compatible'],
      ['Address', model.url],
      ['Model:', 'mine'],
      ['API key', ''],
      ['Test it', 'n'],
    ]) {
      await terminal.sees(question);
      await terminal.enter(answer);
    }
    await terminal.idle('full · mine');
    await terminal.enter('hello');
    await terminal.idle('Hello from the new model.');
  });
});
