import { CommanderError } from 'commander';
import { Exit, hasCode, messageOf, MossError } from '../../shared/error.ts';
import { keepKeysSecret } from '../config/secrets.ts';
import { printError } from './print.ts';
import { loadProgram } from './program.ts';
import { markTime } from './timing.ts';

// `moss runs | head` closes the pipe early. The work goes on, and so keeps its exit code.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error) => {
    if (!hasCode(error, 'EPIPE', 'EIO')) throw error;
  });
}

function exitCodeFor(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? Exit.ok : Exit.usage;
  if (error instanceof Error && error.name === 'AbortError') return Exit.interrupted;
  if (process.env.MOSS_DEBUG) console.error(error);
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
  const args = process.argv.slice(2);
  const program = await loadProgram(args);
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

process.once('beforeExit', failUnfinished);
void main()
  .catch(fail)
  .finally(() => process.off('beforeExit', failUnfinished));
