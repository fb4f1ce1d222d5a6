#!/usr/bin/env node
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
  printError(messageOf(error), 'Run it again with MOSS_DEBUG=1 to see where this happened.');
  return Exit.unproven;
}

try {
  markTime('node started');
  keepKeysSecret();
  const args = process.argv.slice(2);
  const program = await loadProgram(args);
  markTime('command loaded');
  await program.parseAsync(args, { from: 'user' });
  markTime('done');
} catch (error) {
  process.exitCode = exitCodeFor(error);
}
