import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { storedRuns } from '../../host/ledger/store.ts';
import { chatUser } from '../support/chat.ts';
import { loadedBy } from '../support/loading.ts';
import { referenceEntry } from '../support/mcp.ts';
import { call, httpError } from '../support/model.ts';
import { newUser } from '../support/moss.ts';
import { needs } from '../support/programs.ts';
import { openTerminal } from '../support/tmux.ts';

const pipe = (user, lines, ...args) => user.moss(args, { input: `${lines.join('\n')}\n` });
const sent = (user, index) => JSON.stringify(user.model.requests.at(index).messages);
const write = (path, content) => call('write_file', { path, content });

describe('the REPL', () => {
  it('keeps one conversation across lines, with the mode in its prompt', async () => {
    const user = await chatUser(['First.', 'Second.', 'Fresh.']);
    const lines = [
      '\ufeffone\r',
      '',
      '！echo 板子',
      '/MODE Accept_Edits',
      '/style concise',
      'two',
      '/clear',
      'three',
    ];
    const { stdout, code } = await pipe(user, lines);
    expect(stdout).to.include('moss (full)> ').and.include('moss (accept-edits)> two').and.include('│ 板子');
    expect(stdout).not.to.include('\x1b');
    expect(sent(user, 1))
      .to.include('"one"')
      .and.include('First.')
      .and.include('板子')
      .and.include('as few words');
    expect(sent(user, 2)).not.to.include('First.');
    expect([...storedRuns(user.workspace)].map(({ record }) => record.status)).to.deep.equal([
      'completed',
      'completed',
    ]);
    expect(code).to.equal(0);
  });

  it('takes answers from its input, keeps an "always", and approves nothing at the end of it', async () => {
    const touch = (name) => call('exec', { command: `touch ${name}` });
    const user = await chatUser([touch('a'), 'Done.', touch('a'), 'Again.', touch('b')]);
    const { stdout, code } = await pipe(
      user,
      ['go', 'a', '/clear', '!rm a', 'again', '/permissions', 'more'],
      '--permission-mode',
      'manual',
    );
    expect(stdout.match(/Allow it\?/g)).to.have.length(2);
    expect(stdout).to.match(/allow +exec\(touch a\)/);
    expect([user.read('a'), user.read('b'), code]).to.deep.equal(['', undefined, 130]);
  });

  it('exits with the code of a goal that failed, whatever follows it', async () => {
    const user = await chatUser(['All done!', 'Bye.']);
    const { stdout, code } = await pipe(user, [
      '/goal make x --accept "test -e x" --max-repairs 0',
      'thanks',
    ]);
    expect(stdout).to.include('▸ verifying').and.include('FAIL').and.not.include('PASS');
    expect(sent(user, 1)).to.include('ended as FAIL');
    expect(code).to.equal(1);
  });

  it('runs a check with no model, on this machine only once that is named', async () => {
    const user = newUser({ 'c.yaml': 'run: echo MOSS metric depth=3\nexpect: [depth < 2]\n' });
    const { stdout, code } = await pipe(user, [
      '/check c.yaml',
      '/devices use local',
      '/check @c.yaml',
      '/runs',
    ]);
    expect(stdout).to.include('Next: /setup').and.include('No device is registered');
    expect(stdout)
      .to.match(/✗ depth < 2 +3 +workload/)
      .and.match(/FAIL +check c/);
    expect(code).to.equal(1);
    expect((await pipe(user, [])).stdout).to.match(/Last run\n +FAIL/);
  });

  it('hides a tangent from the main conversation, and resumes, compacts and exports that', async () => {
    const user = await chatUser(['Main.', 'Aside.', 'Back.', 'Resumed.', 'A summary.'], {
      'taken.md': 'mine',
    });
    await pipe(user, ['start', '/tangent what about x?', '/tangent', 'go on']);
    expect(sent(user, 1)).to.include('Main.').and.include('about x');
    expect(sent(user, 2)).to.include('Main.').and.not.include('about x');
    const lines = [
      '/resume',
      '1',
      '/model other',
      '/thinking high',
      'more',
      '/compact',
      '/export taken.md',
      '/export 记录.md',
      '/context',
    ];
    const { stdout } = await pipe(user, lines);
    expect(user.model.requests[3].model).to.equal('other');
    expect(sent(user, 3)).to.include('Back.');
    expect(stdout)
      .to.include('› go on')
      .and.include('Summarised')
      .and.match(/context +[\d,]+ of/);
    expect(user.read('taken.md')).to.equal('mine');
    expect(user.read('记录.md')).to.include('Resumed.');
  });

  it('goes on after a refused request, and shows the changes of an earlier session', async () => {
    const user = await chatUser([httpError(400, 'not now'), write('a.txt', 'new\n'), 'Written.']);
    const { stdout } = await pipe(user, ['write', '/retry', '/retry']);
    expect(stdout)
      .to.include('not now')
      .and.include('Unverified: 1 file changed')
      .and.include('Nothing was cut short');
    expect((await pipe(user, ['/diff'])).stdout)
      .to.include('Next: /diff')
      .and.match(/a\.txt \(new\)\n +1 \+ new/);
  });

  it("runs the user's Markdown commands, but never in the place of a built-in one", async () => {
    const user = await chatUser(['Tuned.'], {
      '.moss/commands/tune.md': 'Tune $ARGUMENTS for speed.',
      '.moss/commands/check.md': 'Say PASS.',
      '.moss/rules/units.md': 'Use SI units.',
    });
    const lines = [
      '/remember the camera is video8',
      '/tune the camera',
      '/check',
      '/tnue',
      '/rules',
      '/skills',
      '/hooks',
      '/mode plan',
      '/init',
    ];
    const { stdout } = await pipe(user, lines);
    expect(user.model.requests).to.have.length(1);
    expect(sent(user, 0)).to.include('Tune the camera for speed.').and.include('video8');
    for (const text of [
      'Name one check file',
      'Did you mean "tune"',
      'units',
      'map-codebase',
      'No hooks',
      'Wrote AGENTS.md',
    ])
      expect(stdout).to.include(text);
  });

  it('gives the open conversation an MCP server that was just added', async () => {
    const echo = call('call_tool', { name: 'mcp__ref__echo', input: { message: 'ping' } });
    const user = await chatUser(['Hello.', echo, 'Echoed.']);
    const { command, args } = referenceEntry();
    const { stdout } = await pipe(user, [
      'hello',
      `/mcp add ref -- "${command}" "${args[0]}"`,
      'echo',
      '/mcp',
    ]);
    expect(user.results()[0]).to.include('Echo: ping');
    expect(stdout).to.match(/ref +connected/);
  });

  it('puts a stored rule in force at once', async () => {
    const user = await chatUser(['Hello.', write('a.txt', 'a'), 'Refused.']);
    await pipe(user, ['hello', '/permissions add deny "write_file(./a.txt)"', 'write']);
    expect(user.results()[0]).to.include('Refused');
    expect(user.read('a.txt')).to.equal(undefined);
  });

  it('stops at Ctrl+C on a terminal, and keeps a holdout out of its history', async function () {
    needs(this, 'tmux');
    const user = await chatUser([{ text: 'Half.\n\nOf it', fault: 'hang' }]);
    const terminal = await openTerminal(user, { env: { MOSS_NO_TUI: '1' } });
    try {
      await terminal.sees('moss (full)>');
      await terminal.enter('/goal x --accept false --holdout "test -e hidden"');
      await terminal.sees('Half.');
      await terminal.press('C-c');
      await terminal.sees('Paused.', /Next: \/goal resume\n+moss \(full\)>/);
      await terminal.enter('/exit');
      await terminal.sees('exit 0, terminal restored');
    } finally {
      await terminal.close();
    }
    const history = readFileSync(join(user.env.MOSS_CONFIG_DIR, 'history.json'), 'utf8');
    expect(history).to.include('/exit').and.not.include('hidden');
  });

  it('is not loaded for a headless answer, and nor is the TUI', async () => {
    const user = await chatUser(['Hello.']);
    const parts = ['host/conversation/loop.ts', 'host/terminal/', '/pi-tui/'];
    expect(await loadedBy(user, ['-p', 'hello'], parts)).to.deep.equal([parts[0]]);
  });
});
