// Runs a task's checker, which shares no code with moss.
import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { promisify } from 'node:util';
import { messageOf } from '../../shared/error.ts';
import { homeEnvironment } from '../../test/support/moss.ts';
import { scratch } from '../../test/support/scratch.ts';
import type { Task } from './task.ts';

const TIMEOUT_MS = 60_000;

/** It ends by printing `word`, so that code which exits 0 from inside it has not passed. */
function commandOf({ language, source }: Task['checker'], word: string): string[] {
  if (language === 'sh') return ['sh', '-c', `${source}\necho ${word}`];
  if (language === 'node')
    return [process.execPath, '-e', `(async () => {\n${source}\nconsole.log('${word}');\n})()`];
  return ['python3', '-B', '-c', `${source}\nprint('${word}', flush=True)\nimport os; os._exit(0)`];
}

/** Why the workspace is no solution, if it is none. */
export async function faultIn({ checker }: Task, workspace: string): Promise<string | undefined> {
  const [word, home] = [randomUUID(), scratch()];
  const [program = '', ...args] = commandOf(checker, word);
  const env = { ...homeEnvironment(home), TMPDIR: home };
  try {
    const { stdout } = await promisify(execFile)(program, args, { cwd: workspace, env, timeout: TIMEOUT_MS });
    return stdout.includes(word) ? undefined : 'The checker did not reach its end.';
  } catch (error) {
    return messageOf(error).trim().slice(-400);
  }
}
