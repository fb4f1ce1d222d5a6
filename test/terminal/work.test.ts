// What the terminal shows while work goes on, what it hands to the model, and what it keeps quiet about.
import { chmodSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { findRun, storedRuns } from '../../host/ledger/store.ts';
import { chatUser } from '../support/chat.ts';
import { call } from '../support/model.ts';
import { needs } from '../support/programs.ts';
import { routedUser } from '../support/routed.ts';
import { scratch } from '../support/scratch.ts';
import { openTerminal } from '../support/tmux.ts';
import { waitFor } from '../support/wait.ts';

const SIZE = { columns: 60, rows: 20 };
const KEY = 'sk-scripted-0123456789';
const BUILD = `for i in 1 2 3 4 5 6 7; do echo "Finished <<< pkg$i"; done; cat "$1/key"
printf '\\033[32m[ 10%%]\\r[ 55%%] 编译\\033[0m'; : >"$1/$2.printed"; until [ -e "$1/$2" ]; do sleep 0.05; done; echo; echo built; exit \${3:-0}`;

/** A build that prints, and then waits until the test lets it end. */
function slowBuild() {
  const folder = scratch({ 'build.sh': BUILD, key: `key ${KEY}\n` });
  return {
    command: (name, code = 0) => `sh ${folder}/build.sh ${folder} ${name} ${code}`,
    printed: (name) => waitFor('its output', () => existsSync(join(folder, `${name}.printed`))),
    finish: (name) => writeFileSync(join(folder, name), ''),
  };
}

describe('work in the TUI', () => {
  let terminal;
  before(function () {
    needs(this, 'tmux');
  });
  afterEach(() => terminal?.close());

  it("shows a command's last lines and the background jobs, on the host and on a board", async () => {
    const { command, printed, finish } = slowBuild();
    const user = await chatUser([
      call('exec', { command: command('host') }),
      call('device_exec', { command: command('board') }),
      call('job_start', { command: command('one', 3) }),
      call('job_start', { command: command('never') }),
      call('device_job_start', { command: command('far') }),
      'Started.',
      'Noted.',
    ]);
    terminal = await openTerminal(user, { ...SIZE, args: ['--device', 'local'] });
    await terminal.idle();
    await terminal.enter('build it');
    for (const [tool, name] of [
      ['exec', 'host'],
      ['device_exec', 'board'],
    ]) {
      const live = new RegExp(
        `[⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏] ${tool} .*\\n  │ Finished <<< pkg5\\n.*\\n.*\\n  │ key \\[secret\\]\\n  │ \\[ 55%\\] 编译\\n─`,
      );
      await terminal.sees(live);
      finish(name);
    }
    await terminal.idle('Started.', '3 jobs', /context \d+% of \d+K\n/);
    expect(await terminal.all()).not.to.match(/\[local|\[exit/);
    const log = readFileSync(join(findRun(user.workspace).dir, 'events.jsonl'), 'utf8');
    expect(log).to.include('"tool_finished"').and.not.include('"type":"output"');

    finish('one');
    await terminal.idle('job-1 ended · exit 3', '2 jobs');
    await terminal.enter('/jobs');
    const [, onBoard] = /([\da-f]{12}) +local: .* running/.exec(await terminal.idle(/job-2 .* running/))!;
    await printed('far');
    await terminal.enter(`/jobs ${onBoard.slice(0, 6)}`);
    await terminal.idle(/local: .*\n  │ Finished <<< pkg1/, 'key [secret] │ [ 55%] 编译');
    await terminal.enter('/jobs stop 9');
    await terminal.idle('There is no job "9"');
    await terminal.enter('/jobs stop all');
    expect(await terminal.idle(/job-2 .* stopped/, /local: .* stopped/)).not.to.include('2 jobs');
    await terminal.enter('and now?');
    await terminal.idle('Noted.');
    expect(JSON.stringify(user.model.requests.at(-1))).to.include(
      'The user stopped the background job job-2',
    );
  });

  it("shows what each lane is doing, and a peer's message with a way to answer", async () => {
    const { command, finish } = slowBuild();
    let release;
    const thinking = new Promise((resolve) => (release = resolve));
    const members = [
      { name: 'builder', role: 'full', task: 'Build it.' },
      { name: 'reader', role: 'full', task: 'Read it.' },
    ];
    const user = await routedUser({
      Lead: [call('team_create', { members }), 'Waiting.'],
      Build: [call('job_start', { command: 'sleep 600' }), call('exec', { command: command('lane') })],
      Read: [() => thinking.then(() => 'Read.')],
      Peer: [],
    });
    terminal = await openTerminal(user, SIZE);
    await terminal.idle();
    await terminal.enter('Lead');
    await terminal.sees(/→ builder +sh .* │ \[ 55%\] 编译/, /→ reader +waiting for the model/, '1 job');
    await terminal.enter('/jobs');
    await terminal.sees(/builder\/job-1 +sleep 600 +running/);
    await terminal.enter('/jobs stop builder/job-1');
    await terminal.sees(/builder\/job-1 +sleep 600 +stopped/);
    finish('lane');
    release();
    expect(await terminal.idle('← builder', '← reader')).not.to.match(/→ \w+  /);

    const [{ id }] = [...storedRuns(user.workspace)].filter(({ record }) => record.parentId === null);
    user.scripts.Peer.push(
      call('team_message', { to: id, text: 'Is the board free?\x1b[2J' }),
      call('team_wait'),
    );
    const peer = user.ask('Peer');
    await terminal.idle('Message from run', '│ Is the board free?', '/reply TEXT');
    // An answer that came sooner would be read with this request, and team_wait would wait for another.
    await waitFor("the peer's second request", () => user.requests.Peer.length === 2);
    await terminal.enter('/reply Yes, take it');
    await terminal.idle('Sent to run');
    await peer;
    expect(user.sent('Peer')).to.include(`the user of run ${id}`).and.include('> Yes, take it');
    await terminal.enter('/reply again');
    await terminal.idle('has ended, so nothing was sent');
    await terminal.enter('thanks');
    await terminal.idle(/› thanks\s+It is done/);
    expect(user.sent('Lead')).to.include('> Is the board free?');
  });

  it("keeps a paste's tabs, and attaches a file and the clipboard's image", async () => {
    const user = await chatUser(['One.', 'Two.', 'Three.'], { '说明 书.md': 'the manual\n' });
    const bin = scratch({ 'wl-paste': '#!/bin/sh\ncat "$0.png"\n' });
    chmodSync(join(bin, 'wl-paste'), 0o755);
    writeFileSync(join(bin, 'wl-paste.png'), 'only text');
    const env = { PATH: `${bin}:${process.env.PATH}`, MOSS_MODEL: 'gpt-4o', DISPLAY: '' };
    terminal = await openTerminal(user, { ...SIZE, env });
    const lastSaid = () => user.model.requests.at(-1).messages.at(-1).content;
    await terminal.idle();
    const makefile = '\tcc a.c\nall:\n\tcc b.c';
    await terminal.tmux('set-buffer', makefile, ';', 'paste-buffer', '-p');
    await terminal.sees('all: →cc b.c');
    await terminal.press('Enter');
    await terminal.idle('One.');
    expect(lastSaid()).to.equal(makefile);
    await terminal.press('Up', 'Enter');
    await terminal.idle('Two.');
    expect(lastSaid()).to.equal(makefile);

    await terminal.press('C-v');
    await terminal.idle('clipboard holds no image');
    writeFileSync(join(bin, 'wl-paste.png'), Buffer.from('\x89PNG\0', 'latin1'));
    await terminal.press('C-v');
    await terminal.sees('pasted-1.png');
    await terminal.enter('against @"说明 书.md" and @gone.md ?');
    await terminal.idle(
      'pasted-1.png · image',
      '+ 说明 书.md · 1 line',
      '! gone.md · not attached',
      'Three.',
    );
    expect(JSON.stringify(lastSaid())).to.include('data:image/png;base64,iVBORwA=').and.include('the manual');
    await terminal.type('/rev');
    expect(await terminal.sees('/review')).not.to.include('review-change');
  });
});

describe('a tangent with no prompt', () => {
  it('is kept if it rewound files, so that they can be brought back', async () => {
    const user = await chatUser([call('write_file', { path: 'a', content: 'work' }), 'Done.']);
    await user.moss([], { input: 'edit\n/tangent\n/rewind 1\n/tangent\n' });
    expect(user.read('a')).to.equal(undefined);
    const [{ id }] = [...storedRuns(user.workspace)];
    await user.moss([], { input: `/resume ${id}\n/rewind undo\n` });
    expect(user.read('a')).to.equal('work');
  });
});

describe('the REPL keeps quiet', () => {
  it('of old news, and gives each copy of a conversation a title of its own', async () => {
    const write = (path) => call('write_file', { path, content: 'x' });
    const look = call('exec', { command: 'true > /dev/null && echo exit 4' });
    const user = await chatUser([
      write('a'),
      'One.',
      look,
      'Two.',
      'Aside.',
      write('b'),
      'Three.',
      'Aside.',
      'Skill.',
    ]);
    const lines = ['edit', 'look', '/tangent', 'why?', '/tangent', 'more', '/tangent', 'why?', '/tangent'];
    const input = [...lines, '/tangent', '/tangent', '/help', '/runs', ''].join('\n');
    const { stdout } = await user.moss([], { input });
    expect(stdout.match(/Unverified: \d/g)).to.eql(['Unverified: 1', 'Unverified: 2']);
    expect(stdout)
      .to.include('│ exit 4')
      .and.match(/unverified +chat edit/);
    expect(stdout).not.to.match(/INCONCLUSIVE|-change/);
    const titles = [...storedRuns(user.workspace)].map(({ record }) => record.goal);
    expect(titles).to.eql(['Tangent 2: edit', 'Tangent: edit', 'edit']);
    const later = await user.moss(['--continue', '-p', '/review-change']);
    expect(later.stdout).to.include('Skill.');
    expect(JSON.stringify(user.model.requests.at(-1)))
      .to.include('Review the change.')
      .and.not.include('why?');
    for (const command of [['runs'], ['runs', 'show']])
      expect((await user.moss(command)).stdout)
        .to.match(/unverified/i)
        .and.not.include('INCONCLUSIVE');
  });
});
