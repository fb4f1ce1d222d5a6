// Results go to stdout; progress, notes and errors go to stderr.
import { maskingReplacer, maskSecrets } from '../../shared/secrets.ts';
import { harmless } from '../../shared/text.ts';
import { paint, type Style } from '../view/colour.ts';

/** Prints as it is given: pass outside text through `harmless` or `paint` first. */
export function print(text = ''): void {
  process.stdout.write(`${maskSecrets(text)}\n`);
}

export function printJson(value: unknown): void {
  process.stdout.write(`${JSON.stringify(value, maskingReplacer, 2)}\n`);
}

let showsLiveLine = false;

/** One line on stderr that the next one overwrites. Without a terminal it shows nothing. */
export function showLiveLine(text: string): void {
  if (!process.stderr.isTTY || (text === '' && !showsLiveLine)) return;
  // Wrapping is off while it is written, so a long line stays one row and can be erased.
  process.stderr.write(`\r\x1b[?7l${maskSecrets(harmless(text)).replaceAll('\n', ' ')}\x1b[K\x1b[?7h`);
  showsLiveLine = text !== '';
}

export function clearLiveLine(): void {
  showLiveLine('');
}

export function note(text: string, style: Style = 'reset'): void {
  clearLiveLine();
  process.stderr.write(`${paint(style, text, process.stderr)}\n`);
}

export function printError(message: string, next?: string): void {
  note(`moss: ${message}`, 'red');
  if (next !== undefined) note(`Next: ${next}`);
}

/** Resolves when the bytes have been taken, with whether anybody still reads: `| head` closes the pipe. */
export function write(stream: NodeJS.WriteStream, data: Buffer | string): Promise<boolean> {
  return new Promise((resolve) => stream.write(data, (error) => resolve(!error)));
}

/** For an operation's `warn`. */
export function warn(text: string): void {
  note(text, 'yellow');
}
