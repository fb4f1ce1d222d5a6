import { readFileSync } from 'node:fs';
import { expect } from 'chai';
import { EscapeKeys } from '../../../host/cli/boards/terminal.ts';
import { newUser } from '../../support/moss.ts';
import { needs } from '../../support/programs.ts';
import { startSshd } from '../../support/sshd.ts';
import { openTerminal } from '../../support/tmux.ts';

describe('device shell', () => {
  const user = newUser();
  const FULL_SCREEN = String.raw`stty raw; printf '\033[?1049h\033[?25l\033[?1000h\033[Hab\ncd'; exec cat`;
  let sshd, terminal;
  const open = async (...args) =>
    (terminal = await openTerminal(user, { args: ['device', 'shell', ...args] }));
  const modes = async () =>
    (await terminal.tmux('display', '-p', '#{alternate_on} #{cursor_flag} #{mouse_any_flag}')).trim();
  before(async function () {
    needs(this, 'sshd', 'tmux');
    sshd = await startSshd();
    sshd.addTo(user);
  });
  afterEach(async () => {
    await terminal?.close();
    terminal = undefined;
  });
  after(() => sshd?.stop());

  for (const device of ['board', 'local']) {
    it(`is a terminal on ${device}, with its size, Ctrl+C and the exit status`, async () => {
      await open(device, '--', 'echo ready; PS1="> " exec sh');
      await terminal.sees('ready');
      await terminal.resize(61);
      // The line comes from the program that gets the Ctrl+C. A shell that is about to start one can lose it.
      await terminal.enter(
        'until [ "$(stty size)" = "24 61" ]; do sleep 0.05; done; echo 宽$((60+1)) | cat - /dev/tty',
      );
      await terminal.sees('宽61');
      await terminal.press('C-c');
      await terminal.sees('^C');
      await terminal.enter('exit 7');
      await terminal.sees('exit 7, terminal restored');
    });
  }

  const endings = {
    'the link is cut': [() => sshd.cable.cut(), 'exit 10'],
    'moss is told to end': [() => process.kill(Number(readFileSync(terminal.pidFile, 'utf8'))), 'exit 130'],
    'the user types ~.': [() => terminal.type('\r~.'), 'exit 130'],
  } as const;
  for (const [how, [end, status]] of Object.entries(endings)) {
    it(`gives the screen back when ${how} under a full-screen program`, async () => {
      await open('board', '--', FULL_SCREEN);
      await terminal.sees(/^ab\n {2}cd/);
      expect(await modes()).to.equal('1 0 1');
      await end();
      await terminal.sees('earlier-output', `${status}, terminal restored`);
      expect(await modes()).to.equal('0 1 0');
    });
  }

  it('reads piped commands with no terminal, and keeps the two outputs apart', async () => {
    const input = 'test -t 0 || echo piped\nfalse\necho oops >&2\nexit 5\n';
    const { code, stdout, stderr } = await user.moss(['device', 'shell', 'board'], { input });
    expect({ code, stdout }).to.deep.equal({ code: 5, stdout: 'piped\n' });
    expect(stderr).to.contain('oops');
  });

  it('passes on every ~ that is not the escape', () => {
    const keys = new EscapeKeys();
    const typed = ['~', '/a ~.\r', '~~', '.\r~', '\r'].map((each) => String(keys.filter(Buffer.from(each))));
    expect(typed.join('')).to.equal('~/a ~.\r~.\r~\r');
  });
});
