// Lends the user's terminal to a program on a board, and takes it back as it was.
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import type { Terminal, TerminalExit, TerminalSize } from '../../device/link/transport.ts';

const SHOW_CURSOR = 25;
const WRAP = 7;
/** The private modes that are on in a terminal at rest. All others, such as the second screen and the mouse, are off. */
const USUALLY_ON = new Set([WRAP, SHOW_CURSOR]);
const MODES = new Set([
  1,
  WRAP,
  9,
  SHOW_CURSOR,
  47,
  1000,
  1002,
  1003,
  1004,
  1005,
  1006,
  1015,
  1047,
  1049,
  2004,
  2026,
]);
/** Whole-screen scrolling, plain letters, the usual cursor, and keys as they usually come. */
const PLAIN = '\x1b7\x1b[r\x1b8\x1b[m\x1b(B\x1b[0 q\x1b>\x1b[>4;0m';

/** Follows what a program switches, so that it can be undone if the program never gets to. */
export class ScreenModes {
  readonly #changed = new Set<number>();
  #tail = '';

  see(bytes: Buffer): void {
    const text = this.#tail + bytes.toString('latin1');
    for (const [, numbers = '', letter] of text.matchAll(/\x1b\[\?([\d;]+)([hl])/g)) {
      for (const mode of numbers.split(';').map(Number)) {
        if ((letter === 'h') === USUALLY_ON.has(mode)) this.#changed.delete(mode);
        else if (MODES.has(mode)) this.#changed.add(mode);
      }
    }
    this.#tail = /\x1b(\[(\?[\d;]*)?)?$/.exec(text.slice(-64))?.[0] ?? '';
  }

  undoing(): string {
    const switches = [...this.#changed].map((mode) => `\x1b[?${mode}${USUALLY_ON.has(mode) ? 'h' : 'l'}`);
    return switches.length > 0 ? switches.join('') + PLAIN : '';
  }
}

/** As in ssh: `~.` at the start of a line leaves a link that hangs, and `~~` there types one `~`. */
export class EscapeKeys {
  #state: 'line start' | 'tilde' | 'in line' = 'line start';

  /** The keys to pass on, or undefined to leave. */
  filter(keys: Buffer): Buffer | undefined {
    let passed = '';
    for (const key of keys.toString('latin1')) {
      const state = this.#state;
      if (state === 'tilde' && key === '.') return undefined;
      this.#state =
        state === 'line start' && key === '~' ? 'tilde' : /[\r\n]/.test(key) ? 'line start' : 'in line';
      if (this.#state !== 'tilde') passed += state === 'tilde' && key !== '~' ? `~${key}` : key;
    }
    return Buffer.from(passed, 'latin1');
  }
}

export function terminalSize(): TerminalSize {
  const { columns, rows } = process.stdout.isTTY ? process.stdout : process.stderr;
  return { columns: columns || 80, rows: rows || 24 };
}

function makeRaw(): void {
  process.stdin.setRawMode(true);
  // Node's raw mode still turns a line feed into a new line, and full-screen programs use it to move straight down.
  if (process.platform !== 'win32') spawnSync('stty', ['-opost'], { stdio: ['inherit', 'ignore', 'ignore'] });
}

/** Undefined if the user left with `~.`, or `hangUp` aborted. */
export async function lendTerminal(
  terminal: Terminal,
  hangUp: AbortSignal,
): Promise<TerminalExit | undefined> {
  const { stdin, stdout } = process;
  const { stream } = terminal;
  const [modes, escapes, left] = [new ScreenModes(), new EscapeKeys(), new AbortController()];
  const leave = (): void => left.abort();
  const resize = (): void => terminal.resize(terminalSize());
  let isAtLineStart = true;
  function onKeys(keys: Buffer): void {
    const passed = escapes.filter(keys);
    if (!passed) leave();
    else if (passed.length > 0 && stream.writable) stream.write(passed);
  }
  function restore(): void {
    if (stdout.isTTY) stdout.write(modes.undoing() + (isAtLineStart ? '' : '\r\n'));
    stdin.setRawMode(false);
  }

  // A terminal that has been closed fails every call.
  stdin.on('error', leave);
  stdout.on('error', leave);
  makeRaw();
  process.on('SIGWINCH', resize).once('exit', restore);
  stdin.on('data', onKeys).once('end', leave).resume();
  stream.on('data', (bytes: Buffer) => {
    modes.see(bytes);
    // What follows the last line feed may be no more than a mode's switch.
    const shown = bytes
      .toString('latin1', Math.max(0, bytes.length - 256))
      .replaceAll(/\x1b\[[\d;?]*[a-z]|\r/gi, '');
    if (shown !== '') isAtLineStart = shown.endsWith('\n');
  });
  stream.on('error', () => {}).pipe(stdout, { end: false });
  try {
    if (hangUp.aborted) return undefined;
    const drained = new Promise((resolve) => stream.once('end', resolve).once('close', resolve));
    const leaving = once(AbortSignal.any([hangUp, left.signal]), 'abort').then(() => undefined);
    return await Promise.race([terminal.exit.then((exit) => drained.then(() => exit)), leaving]);
  } finally {
    stream.unpipe(stdout);
    stdin.off('data', onKeys).pause();
    process.off('SIGWINCH', resize).off('exit', restore);
    restore();
  }
}
