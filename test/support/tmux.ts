// The built binary in a real terminal: a tmux server of its own, on a socket in a scratch folder.
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { shellWord } from '../../shared/text.ts';
import { MOSS } from './moss.ts';
import { scratch } from './scratch.ts';
import { waitFor } from './wait.ts';

const run = promisify(execFile);
const STATUS_BAR = /─\n(full|auto|manual|plan|accept-edits) /;
const NO_SPINNER = /^(?![^]*\n[⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏] )/;

/** After moss, the pane's shell prints its exit status and the terminal's settings. Call `needs(this, 'tmux')` first. */
export async function openTerminal(user, { args = [], columns = 80, rows = 24, env = {} }: any = {}) {
  const folder = scratch({
    'tmux.conf': 'set -g status off\nset -s escape-time 0\nset -s set-clipboard on\n',
  });
  const base = ['-u', '-S', join(folder, 'tmux'), '-f', join(folder, 'tmux.conf')];
  const options = { env: { ...user.env, SHELL: '/bin/sh', ...env }, cwd: user.workspace };
  const tmux = async (...words) => (await run('tmux', [...base, ...words], options)).stdout;
  const moss = [process.execPath, MOSS, ...args].map(shellWord).join(' ');
  const script = `trap : INT; echo earlier-output; s=$(stty -g); sh -c 'echo $$ >"$0"; exec "$@"' ${folder}/pid ${moss}; c=$?; [ "$s" = "$(stty -g)" ] && echo "exit $c, terminal restored" || echo "exit $c, terminal broken"; read _`;
  await tmux('new-session', '-d', '-x', String(columns), '-y', String(rows), script);

  const screen = (...flags) => tmux('capture-pane', '-p', ...flags);
  const all = () => screen('-S', '-');

  /** Waits until the rows in view match, and gives them. A space stands for a line break too. */
  async function sees(...wanted: (string | RegExp)[]) {
    let shown = '';
    const fits = (one) =>
      typeof one === 'string' ? shown.replaceAll(/\s+/g, ' ').includes(one) : one.test(shown);
    await waitFor(wanted.join(' and '), async () => ((shown = await screen()), wanted.every(fits))).catch(
      (error) => Promise.reject(new Error(`${error.message} The screen:\n${shown}`)),
    );
    if (process.env.SHOW_SCREENS) console.log(`${'='.repeat(columns)}\n${shown.trimEnd()}`);
    return shown;
  }

  const type = (text) => tmux('send-keys', '-l', '--', text);
  const press = (...keys) => tmux('send-keys', ...keys);

  return {
    tmux,
    screen,
    all,
    sees,
    type,
    press,
    pidFile: join(folder, 'pid'),
    /** Waits until no work is going on, and the editor is there. */
    idle: (...wanted) => sees(...wanted, STATUS_BAR, NO_SPINNER),
    async enter(text) {
      await type(text);
      await press('Enter');
    },
    resize: (width) => tmux('resize-window', '-x', String(width)),
    close: () => tmux('kill-server'),
  };
}
