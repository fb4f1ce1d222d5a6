// Starts a command in cmd.exe.
import { spawn, spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { FAILED_LINE_FILE, strictBatch } from '../../../shared/strict/cmd.ts';
import { lineFailure, type LineFailure } from '../../../shared/strict/runtime.ts';
import type { Processes, StartOptions } from './start.ts';

export function startOnWindows(command: string, { cwd, env, hasInput, role }: StartOptions): Processes {
  // cmd would drop every line but the first without a word, so a plain command of several is a batch file too.
  const isStrict = (role !== undefined && role !== 'hook') || command.trim().includes('\n');
  const batch = isStrict ? strictBatch(command) : undefined;
  const folder = batch && mkdtempSync(join(tmpdir(), 'moss-cmd-'));
  if (folder) writeFileSync(join(folder, 'command.bat'), batch.text);
  const child = spawn(folder ? `"${join(folder, 'command.bat')}"` : command, {
    cwd,
    env: { ...env, ...batch?.env },
    shell: true,
    windowsHide: true,
    stdio: [hasInput ? 'pipe' : 'ignore', 'pipe', 'pipe'],
  });
  function withLine(exitCode: number | null): number | null | LineFailure {
    const file = folder && join(folder, FAILED_LINE_FILE);
    if (!exitCode || !file || !existsSync(file)) return exitCode;
    return lineFailure(command, Number.parseInt(readFileSync(file, 'latin1')), exitCode);
  }
  return {
    child,
    status: new Promise<number | null>((resolve, reject) =>
      child.on('exit', resolve).on('error', reject),
    ).then(withLine),
    settle: async () => {},
    signal(name) {
      if (child.exitCode === null)
        spawnSync('taskkill', ['/pid', String(child.pid), '/t', '/f'], { windowsHide: true });
      if (folder && name === 'SIGKILL') rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
      return 0;
    },
  };
}
