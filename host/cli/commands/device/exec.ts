import type { Command } from 'commander';
import { Exit, MossError, refuse } from '../../../../shared/error.ts';
import { type ExecInput, startCommand } from '../../../app/device/exec.ts';
import { duration, repeated } from '../../../app/commands/flags.ts';
import {
  addBoardFlags,
  type BoardFlags,
  boardsAndWords,
  IN_PLACE_OF_ID,
} from '../../../app/commands/board-flags.ts';
import { commandOf, exitCodeOf, runInForeground } from '../../boards/command.ts';
import { deviceContext } from '../../boards/link.ts';
import { note, print } from '../../print.ts';

interface Flags extends BoardFlags {
  cwd?: string;
  env?: string[];
  source?: string[];
  timeout?: number;
  detach?: boolean;
  stdin: boolean;
}

function variablesOf(pairs: string[]): Record<string, string> {
  return Object.fromEntries(
    pairs.map((pair) => {
      const [, name, value = ''] = /^([a-z_]\w*)=(.*)$/is.exec(pair) ?? [];
      if (name !== undefined) return [name, value];
      throw new MossError(Exit.usage, `--env takes NAME=VALUE, not "${pair}".`);
    }),
  );
}

async function runDetached(command: ExecInput): Promise<number> {
  const { device, job, failure } = await startCommand(command, deviceContext());
  if (failure) return exitCodeOf(failure);
  print(job);
  note(`Follow it: moss device logs ${device} ${job} --follow`, 'dim');
  return Exit.ok;
}

async function run(first: string | undefined, rest: string[], flags: Flags): Promise<void> {
  const [boards, words] = boardsAndWords(first === undefined ? rest : [first, ...rest], flags);
  if (words.length === 0)
    refuse('The command is missing.', 'Give it after --, as in: moss device exec ID -- uname -a');
  const { cwd, source, timeout: timeoutMs } = flags;
  const spec = { command: commandOf(words), cwd, source, timeoutMs, env: variablesOf(flags.env ?? []) };
  if (typeof boards !== 'string')
    return (await import('../../boards/exec.ts')).execOnSeveral(boards, spec, words, flags);
  const command = { ...spec, device: boards };
  process.exitCode = await (flags.detach ? runDetached(command) : runInForeground(command, flags));
}

export function define(command: Command): void {
  command
    .description("Run a command on a board, stream its output, and exit with the command's status.")
    .usage('[options] <id> -- <command...>')
    .argument('[id]', 'the device, or local, unless flags choose the boards')
    .argument('[command...]', 'after --: a program and its arguments, or one quoted shell command')
    .option('--cwd <folder>', 'where it starts (default: the home folder on the board)')
    .option('--env <name=value>', 'set a variable; may be repeated', repeated)
    .option('--source <script>', 'source this first; may be repeated', repeated)
    .option('--timeout <duration>', 'stop it after this long, and exit 124', duration)
    .option('--detach', "print the job's id and leave it running")
    .option('-n, --no-stdin', 'do not pass on piped standard input');
  addBoardFlags(command, IN_PLACE_OF_ID)
    .addHelpText(
      'after',
      `
Examples:
  moss device exec rdk-01 -- uname -a
  moss device exec rdk-01 -- 'dmesg | tail'
  moss device exec --label site=lab -- df -h /
  moss device exec rdk-01 --source /opt/tros/humble/setup.bash --detach -- ros2 launch demo.launch.py`,
    )
    .action(run);
}
