// Questions for the person at the terminal. They are put on stderr, so stdout stays the result.
import { Writable } from 'node:stream';
import { listenFor } from '../../shared/silence.ts';
import { harmless } from '../../shared/text.ts';
import { clearLiveLine, note } from './print.ts';
import { PASTE_GAP_MS } from '../../shared/duration.ts';

/** The terminal hands over what was typed ahead at once, and a person who is typing goes on within this. */
const TYPING_GAP_MS = 200;

/** Whether somebody is there to answer. Check it first: a headless run never waits. */
export function canAsk(): boolean {
  // In this order, a script does not pay for opening its standard input.
  return process.stderr.isTTY && process.stdin.isTTY;
}

/** Reads until the keyboard has been still for `ms`. Ctrl+C rejects, as at a question. */
async function typedUntilPause(ms: number): Promise<string> {
  const { stdin } = process;
  let typed = '';
  const take = (keys: Buffer): void => void (typed += keys.toString());
  stdin.setRawMode(true).on('data', take).resume();
  for (let heard = -1; heard < typed.length; await listenFor(ms)) heard = typed.length;
  stdin.off('data', take).setRawMode(false).pause();
  if (typed.includes('\x03')) throw new DOMException('The user did not answer.', 'AbortError');
  return typed;
}

/** Ctrl+C, Ctrl+D and the signal each reject with an AbortError, which ends moss with exit 130. */
async function readAnswer(
  prompt: string,
  kind: 'line' | 'secret' | 'consent',
  signal?: AbortSignal,
): Promise<string> {
  clearLiveLine();
  const isHidden = kind === 'secret';
  const output = isHidden ? new Writable({ write: (_chunk, _encoding, done) => done() }) : process.stderr;
  // Loaded only now: most commands ask nothing.
  const readline = process.getBuiltinModule('node:readline/promises');
  const lines = readline.createInterface({ input: process.stdin, output, terminal: true, historySize: 0 });
  // Only now is the terminal's own echo off.
  if (isHidden) process.stderr.write(harmless(prompt));
  const left = new AbortController();
  lines.on('close', () => left.abort());
  const pasted: string[] = [];
  lines.on('line', (line) => pasted.push(line));
  try {
    const answer = await lines.question(harmless(prompt), {
      signal: AbortSignal.any([left.signal, ...(signal ? [signal] : [])]),
    });
    if (kind !== 'consent') return answer;
    await listenFor(PASTE_GAP_MS);
    return [answer, ...pasted, lines.line].join('\n');
  } finally {
    lines.close();
    if (isHidden) process.stderr.write('\n');
  }
}

/** An answer that may approve something, trimmed. What was typed ahead is not one, and a paste is one whole. */
export async function askConsent(prompt: string, signal?: AbortSignal): Promise<string> {
  if ((await typedUntilPause(TYPING_GAP_MS)).trim() !== '')
    note('What you typed before this question does not answer it.', 'dim');
  const answer = await readAnswer(prompt, 'consent', signal);
  // A paste that starts with an empty line must not shrink to the word after it.
  return answer.startsWith('\n') ? answer.trimEnd() : answer.trim();
}

/** One line, trimmed. An empty answer gives the fallback, which the prompt shows. */
export async function askLine(
  question: string,
  options: { fallback?: string; signal?: AbortSignal } = {},
): Promise<string> {
  const { fallback = '', signal } = options;
  const answer = await readAnswer(`${question}${fallback && ` [${fallback}]`}: `, 'line', signal);
  return answer.trim() || fallback;
}

/** One line that is not shown as it is typed, and not trimmed. */
export function askSecret(question: string, options: { signal?: AbortSignal } = {}): Promise<string> {
  return readAnswer(`${question}: `, 'secret', options.signal);
}

/** An empty answer gives the fallback, which is no unless it is set. */
export async function askYesNo(
  question: string,
  options: { fallback?: boolean; signal?: AbortSignal } = {},
): Promise<boolean> {
  const { fallback = false, signal } = options;
  for (;;) {
    const answer = await askConsent(`${question} ${fallback ? '[Y/n]' : '[y/N]'} `, signal);
    if (answer === '') return fallback;
    if (/^(y|yes|n|no)$/i.test(answer)) return /^y/i.test(answer);
    note('Answer y or n.');
  }
}
