// Questions for the person at the terminal. They are put on stderr, so stdout stays the result.
import { createInterface } from 'node:readline/promises';
import { Writable } from 'node:stream';
import { harmless } from '../../shared/text.ts';
import { clearLiveLine, note } from './print.ts';

/** Whether somebody is there to answer. Check it first: a headless run never waits. */
export function canAsk(): boolean {
  return process.stdin.isTTY && process.stderr.isTTY;
}

/** Ctrl+C, Ctrl+D and the signal each reject with an AbortError, which ends moss with exit 130. */
async function readAnswer(prompt: string, isHidden: boolean, signal?: AbortSignal): Promise<string> {
  clearLiveLine();
  const output = isHidden ? new Writable({ write: (_chunk, _encoding, done) => done() }) : process.stderr;
  const lines = createInterface({ input: process.stdin, output, terminal: true, historySize: 0 });
  // Only now is the terminal's own echo off.
  if (isHidden) process.stderr.write(harmless(prompt));
  const left = new AbortController();
  lines.on('close', () => left.abort());
  try {
    return await lines.question(harmless(prompt), {
      signal: AbortSignal.any([left.signal, ...(signal ? [signal] : [])]),
    });
  } finally {
    lines.close();
    if (isHidden) process.stderr.write('\n');
  }
}

/** One line, trimmed. An empty answer gives the fallback, which the prompt shows. */
export async function askLine(
  question: string,
  options: { fallback?: string; signal?: AbortSignal } = {},
): Promise<string> {
  const { fallback = '', signal } = options;
  const answer = await readAnswer(`${question}${fallback && ` [${fallback}]`}: `, false, signal);
  return answer.trim() || fallback;
}

/** One line that is not shown as it is typed, and not trimmed. */
export function askSecret(question: string, options: { signal?: AbortSignal } = {}): Promise<string> {
  return readAnswer(`${question}: `, true, options.signal);
}

/** An empty answer gives the fallback, which is no unless it is set. */
export async function askYesNo(
  question: string,
  options: { fallback?: boolean; signal?: AbortSignal } = {},
): Promise<boolean> {
  const { fallback = false, signal } = options;
  for (;;) {
    const answer = (await readAnswer(`${question} ${fallback ? '[Y/n]' : '[y/N]'} `, false, signal)).trim();
    if (answer === '') return fallback;
    if (/^(y|yes|n|no)$/i.test(answer)) return /^y/i.test(answer);
    note('Answer y or n.');
  }
}
