// Ctrl+G: the draft, in the user's own editor.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { refuse } from '../../../shared/error.ts';
import { childEnvironment } from '../../../shared/secrets.ts';
import { cmdWord, shellWord } from '../../../shared/text.ts';

const IS_WINDOWS = process.platform === 'win32';
const NOT_FOUND = 127;

/** The variable is a command line, as it is for git: `code --wait`. The caller gives up the terminal first. */
export async function editElsewhere(draft: string, cwd: string): Promise<string> {
  const { VISUAL, EDITOR } = process.env;
  const editor = VISUAL?.trim() || EDITOR?.trim() || (IS_WINDOWS ? 'notepad' : 'vi');
  const folder = await mkdtemp(join(tmpdir(), 'moss-draft-'));
  try {
    const path = join(folder, 'prompt.md');
    await writeFile(path, draft === '' ? '' : `${draft}\n`);
    const command = `${editor} ${(IS_WINDOWS ? cmdWord : shellWord)(path)}`;
    const child = spawn(command, { cwd, shell: true, stdio: 'inherit', env: childEnvironment() });
    const [code, signal] = await once(child, 'close');
    if (code === NOT_FOUND)
      refuse(
        `The editor "${editor}" was not found.`,
        'Name yours in VISUAL or EDITOR, and start moss again.',
      );
    if (code !== 0) refuse(`${editor} ended with ${signal ?? `exit ${code}`}, so the draft is as it was.`);
    // The decoder drops a byte order mark.
    return new TextDecoder().decode(await readFile(path)).trimEnd();
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
