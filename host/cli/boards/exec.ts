// `device exec` on several boards. Each line of output starts with its board's id.
import { refuse } from '../../../shared/error.ts';
import type { BoardChoice } from '../../app/boards.ts';
import type { DeviceContext } from '../../app/device/board.ts';
import { execCommand, type ExecInput, startCommand } from '../../app/device/exec.ts';
import { chooseBoards, onSeveral, type Work } from '../../app/device/several.ts';
import { survivorsOf } from '../../view/jobs.ts';
import { note, print, write } from '../print.ts';
import { hasInput, PIPE_CLOSED } from './command.ts';
import { deviceContext } from './link.ts';
import { exitCodeOf, showError, summaryOf } from './several.ts';

/** A board that waits its turn needs the input from its start, so all of it is kept. */
const MOST_INPUT_MIB = 256;
/** A longer line is broken, so that output with no line ends cannot fill the memory. */
const MOST_LINE_BYTES = 2 ** 20;

type Command = Omit<ExecInput, 'device'>;
/** Why the command did not succeed on a board, if it did not. */
type Failure = string | undefined;

/** Gives each reader all of `source`, which is read no further than the quickest of them has asked. */
function replayed(source: AsyncIterable<Buffer>): () => AsyncIterable<Buffer> {
  const iterator = source[Symbol.asyncIterator]();
  const reads: Promise<IteratorResult<Buffer>>[] = [];
  return async function* replay() {
    for (let index = 0, bytes = 0; ; index++) {
      const { done, value } = await (reads[index] ??= iterator.next());
      if (done) return;
      bytes += value.length;
      if (bytes > MOST_INPUT_MIB * 2 ** 20)
        refuse(
          `Several boards can share at most ${MOST_INPUT_MIB} MiB of input.`,
          'Send it with moss device deploy.',
        );
      yield value;
    }
  };
}

/** Turns chunks into whole lines behind `prefix`. Without a chunk it gives what is left. Latin-1 keeps every byte. */
function prefixing(prefix: string): (chunk?: Buffer) => Buffer {
  const start = Buffer.from(prefix).toString('latin1');
  let open = '';
  return (chunk) => {
    const lines = (open + (chunk?.toString('latin1') ?? '')).split('\n');
    open = lines.pop() ?? '';
    if (open.length > (chunk ? MOST_LINE_BYTES : 0)) {
      lines.push(open);
      open = '';
    }
    return Buffer.from(lines.map((line) => `${start}${line}\n`).join(''), 'latin1');
  };
}

async function inForeground(
  command: ExecInput,
  prefix: string,
  context: DeviceContext,
  onUnread: () => void,
): Promise<Failure> {
  const lines = { stdout: prefixing(prefix), stderr: prefixing(prefix) };
  let lostBytes = 0;
  async function show(data: Buffer | undefined, stream: keyof typeof lines): Promise<void> {
    const whole = lines[stream](data);
    if (whole.length > 0 && !(await write(process[stream], whole))) onUnread();
  }
  const onLoss = (bytes: number): void => void (lostBytes += bytes);
  const end = await execCommand(command, { ...context, onOutput: show, onLoss }).finally(() =>
    Promise.all([show(undefined, 'stdout'), show(undefined, 'stderr')]),
  );
  const survivors = survivorsOf(end);
  if (survivors) context.warn?.(survivors);
  if (end.kind !== 'EXITED') return end.reason;
  if (end.exitCode !== 0) return `It exited with status ${end.exitCode ?? 'unknown'}.`;
  return lostBytes > 0 ? `${lostBytes} bytes of output were lost while the link was down.` : undefined;
}

async function detached(command: ExecInput, context: DeviceContext): Promise<Failure> {
  const { device, job, failure } = await startCommand(command, context);
  if (!failure) print(`${device} ${job}`);
  return failure?.reason;
}

/** In `exec docker rm --all`, the flag is the program's, and must not send the command to every board. */
function requireDashes(words: string[]): void {
  const dashes = process.argv.indexOf('--');
  if (dashes < 0 ? words.length === 1 : process.argv.length - dashes - 1 === words.length) return;
  refuse(
    'With several boards, the whole command goes after --, and no id before it.',
    'As in: moss device exec --all -- uname -a',
  );
}

export async function execOnSeveral(
  choice: BoardChoice,
  command: Command,
  words: string[],
  flags: { detach?: boolean; stdin: boolean },
): Promise<void> {
  requireDashes(words);
  const ids = await chooseBoards(choice);
  const width = Math.max(...ids.map((id) => id.length));
  const unread = new AbortController();
  const base = deviceContext();
  const context = { ...base, signal: AbortSignal.any([base.signal, unread.signal]) };
  const input = flags.stdin && !flags.detach && hasInput() ? replayed(process.stdin) : undefined;
  const succeeded = (failure: Failure): boolean => failure === undefined;
  const work: Work<Failure> = {
    on: (device, own) =>
      flags.detach
        ? detached({ ...command, device }, own)
        : inForeground({ ...command, device, input: input?.() }, `${device.padEnd(width)} | `, own, () =>
            unread.abort(),
          ),
    succeeded,
    onResult(result) {
      if (!result.ok) showError(result.id, result.error);
      else if (result.data !== undefined) note(`${result.id}: ${result.data}`, 'red');
    },
  };
  try {
    const several = await onSeveral(ids, choice, work, context);
    process.exitCode = exitCodeOf(several, succeeded);
    if (process.exitCode !== 0) note(summaryOf(several, succeeded));
  } catch (error) {
    if (!unread.signal.aborted) throw error;
    process.exitCode = PIPE_CLOSED;
  } finally {
    if (input) process.stdin.destroy();
  }
}
