import { execFile } from 'node:child_process';

const TIMEOUT_MS = 30_000;

/** Runs one of the board's own tools, and gives what it printed. It rejects with the first line of its complaint. */
export function runTool(program: string, args: string[], { input = '', env = {} } = {}): Promise<string> {
  // Without the empty list, binutils and perf may ask a server for debug information.
  const variables = { ...process.env, LC_ALL: 'C', DEBUGINFOD_URLS: '', ...env };
  const options = { env: variables, timeout: TIMEOUT_MS, killSignal: 'SIGKILL', maxBuffer: 2 ** 26 } as const;
  return new Promise((resolve, reject) => {
    const child = execFile(program, args, options, (error, stdout, stderr) => {
      if (!error) return resolve(stdout);
      const lines = stderr.split('\n').filter(Boolean);
      const complaint = lines.find((line) => /error: /.test(line)) ?? lines[0] ?? error.message;
      reject(new Error(error.killed ? `${program} took too long` : complaint));
    });
    child.stdin?.on('error', () => {}).end(input);
  });
}
