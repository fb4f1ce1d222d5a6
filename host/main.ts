// The program's entry point: the command line, which may hand over to the terminal or the MCP server.
import { inspect } from 'node:util';
import { CommanderError } from 'commander';
import { Exit, hasCode, messageOf, MossError } from '../shared/error.ts';
import { keepKeysSecret } from './config/secrets.ts';
import { holdLinksWith } from './device/link/held/binary.ts';
import { note, printError } from './cli/print.ts';
import { loadProgram } from './cli/program.ts';
import { markTime } from './cli/timing.ts';

let lostOutput: Error | undefined;

// Progress that cannot be shown takes nothing from the result.
process.stderr.on('error', () => {});
process.stdout.on('error', (error: Error) => {
  // `moss runs | head` closes the pipe early, and a terminal hangs up. The work goes on, and so keeps its exit code.
  if (lostOutput || hasCode(error, 'EPIPE') || (process.stdout.isTTY && hasCode(error, 'EIO'))) return;
  lostOutput = error;
  printError(
    `The output could not be written: ${error.message}`,
    'Send it elsewhere. A run is still stored: moss runs',
  );
});
process.once('exit', () => {
  if (lostOutput && !process.exitCode) process.exitCode = Exit.unproven;
});

function exitCodeFor(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? Exit.ok : Exit.usage;
  if (error instanceof Error && error.name === 'AbortError') return Exit.interrupted;
  if (process.env.MOSS_DEBUG) note(inspect(error));
  if (lostOutput && messageOf(error) === lostOutput.message) return Exit.unproven;
  if (error instanceof MossError) {
    printError(error.message, error.next);
    return error.exitCode;
  }
  if (hasCode(error, 'ENOSPC', 'EDQUOT'))
    printError("This machine's disk is full.", 'Free some space. "moss runs" shows what can be resumed.');
  else printError(messageOf(error), 'Run it again with MOSS_DEBUG=1 to see where this happened.');
  return Exit.unproven;
}

async function main(): Promise<void> {
  markTime('node started');
  keepKeysSecret();
  holdLinksWith(import.meta.url);
  const args = process.argv.slice(2);
  const program = await loadProgram(args, {
    startTerminal: async (...given) => (await import('./terminal/start.ts')).startTerminal(...given),
    serveMcp: async (...given) => (await import('./serve/mcp.ts')).serveMcp(...given),
  });
  markTime('command loaded');
  await program.parseAsync(args, { from: 'user' });
  markTime('done');
}

function fail(error: unknown): void {
  process.exitCode = exitCodeFor(error);
}

/** Node exits with 0 when its event loop runs dry, even if the command still waits. That would read as PASS. */
function failUnfinished(): void {
  const next = 'This is a bug in moss. Report it with the command that you ran.';
  fail(new MossError(Exit.unproven, 'The command stopped before it had finished.', { next }));
}

// Node would print a stack and exit with 1, which reads as FAIL. A rejection that nobody handles comes here too.
process.once('uncaughtException', (error) => {
  const exitCode = exitCodeFor(error);
  process.exit(exitCode > Exit.failed ? exitCode : Exit.unproven);
});
process.once('beforeExit', failUnfinished);
void main()
  .catch(fail)
  .finally(() => process.off('beforeExit', failUnfinished));
