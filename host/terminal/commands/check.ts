import { Command } from 'commander';
import { refuse } from '../../../shared/error.ts';
import { addCheckFlags, checkCommand, type CheckFlags } from '../../app/commands/check.ts';
import { showCommand } from '../cli.ts';
import type { Session } from '../session.ts';
import { parseFlags, runShared } from '../shared-commands.ts';
import { splitWords } from '../typed.ts';

const EXAMPLE = '/check camera.yaml --device local';

export function runCheck(session: Session, text: string, signal: AbortSignal): Promise<void> {
  // Completion puts an @ before a path.
  const words = splitWords(text).map((word) => word.replace(/^@(?=\S+$)/, ''));
  const command = parseFlags(addCheckFlags(new Command()), words, EXAMPLE);
  const [[file, ...others], flags] = [command.args, command.opts<CheckFlags>()];
  if (flags.log !== undefined) return showCommand(session, ['check', ...words], signal);
  if ((file ?? flags.run) === undefined || others.length > 0) refuse('Name one check file.', EXAMPLE);
  // To every other command, --profile names a model.
  return runShared(session, { flags: { ...flags, profile: undefined } }, signal, (front) =>
    checkCommand(file, flags, front),
  );
}
