import { spawn } from 'node:child_process';
import { shellWord } from '../../shared/text.ts';
import { MOSS } from './moss.ts';
import { waitFor } from './wait.ts';

/**
 * Runs the built binary on a pseudo-terminal, and types each answer once its question shows.
 * Call `needs(this, 'script')` first.
 */
export async function atTerminal(user, args, answers: [question: string, keys: string][]) {
  const command = [process.execPath, MOSS, ...args];
  const scriptArgs =
    process.platform === 'darwin'
      ? ['-q', '/dev/null', ...command]
      : ['-qefc', `exec ${command.map(shellWord).join(' ')}`, '/dev/null'];
  const child = spawn('script', scriptArgs, { cwd: user.workspace, env: { ...user.env, NO_COLOR: '1' } });
  let screen = '';
  child.stdout.setEncoding('utf8').on('data', (text) => (screen += text));
  const closed = new Promise((resolve) => child.on('close', resolve));
  let seen = 0;
  for (const [question, keys] of answers) {
    await waitFor(`"${question}"`, () => screen.includes(question, seen) || child.exitCode !== null);
    if (!screen.includes(question, seen)) throw new Error(`moss never asked "${question}":\n${screen}`);
    seen = screen.length;
    child.stdin.write(keys);
  }
  return { code: await closed, screen };
}
