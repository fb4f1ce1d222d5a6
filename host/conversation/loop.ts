// The one model loop. It keeps no state: each step is decided from the log, so a process that resumes after a crash
// takes the same next step.
import { setTimeout as sleep } from 'node:timers/promises';
import type { ToolCall } from '../../shared/message.ts';
import { entriesOf } from '../ledger/events.ts';
import type { Run } from '../ledger/run.ts';
import { closeOpenCalls } from './calls.ts';
import { lastTurn, type LastTurn } from './history.ts';
import type { Hooks } from './hooks.ts';
import { repetitions, STOP_AT, WARN_AT, WARNING } from './repetition.ts';
import { isWrittenCall } from './written-call.ts';

/** Why the model is no longer working. None of these says that the work is done. */
export type Stop =
  /** It answered without a call. */
  | { reason: 'answered'; text: string }
  /** A tool ended the turn; `text` is its result. */
  | { reason: 'tool'; text: string; tool: string }
  /** It was stopped, or broke off; `text` says why, for the user. */
  | { reason: 'limit' | 'repeating' | 'cut_off' | 'refused' | 'silent'; text: string };

export interface LoopSteps {
  run: Run;
  signal: AbortSignal;
  hooks: Hooks;
  /** The names of the tools that the model is offered. */
  tools: string[];
  /** Names the background work that must finish before an answer is final, since it may send the model a message. */
  awaited(): string | undefined;
  /** Moves waiting messages into the log. Returns whether there were any. */
  deliver(): Promise<boolean>;
  /** A returned reason stops the loop before the request is made. */
  beforeRequest?(): string | undefined;
  /** Gets the model's next reply into the log. */
  request(): Promise<void>;
  runCalls(calls: ToolCall[]): Promise<void>;
}

const GO_ON = 'Your reply ran into the output limit, and no call in it ran. Go on, in smaller pieces.';
const NOTHING_RAN =
  'Your reply holds a tool call written as text, so nothing ran. Make it a real tool call. If it was only an example, answer again and say so.';
const MOST_CUT_OFF = 3;
const MOST_WRITTEN_CALLS = 3;
const POLL_MS = 100;

function keepsBreakingOff(run: Run): boolean {
  const turns = entriesOf(run.entries, 'turn').slice(-MOST_CUT_OFF);
  return turns.filter((turn) => turn.brokeOff === 'length').length === MOST_CUT_OFF;
}

function keepsWritingCalls({ run, tools }: LoopSteps): boolean {
  const turns = entriesOf(run.entries, 'turn').slice(-MOST_WRITTEN_CALLS);
  const written = turns.filter(
    ({ message }) => message.toolCalls.length === 0 && isWrittenCall(message.text, tools),
  );
  return written.length === MOST_WRITTEN_CALLS;
}

function stopAfter(steps: LoopSteps, { turn, outcomes }: LastTurn): Stop | undefined {
  const { run, tools } = steps;
  const ending = outcomes.find((outcome) => outcome.endsTurn);
  if (ending) return { reason: 'tool', tool: ending.name, text: ending.text };
  const { text, toolCalls } = turn.message;
  if (toolCalls.length > 0) {
    if (repetitions(run.entries) < STOP_AT) return undefined;
    return {
      reason: 'repeating',
      text: `The model repeated the same calls ${STOP_AT} times with the same results.`,
    };
  }
  if (turn.brokeOff === 'refusal') return { reason: 'refused', text: 'The model refused the request.' };
  if (turn.brokeOff === 'length') {
    if (!keepsBreakingOff(run)) return undefined;
    return { reason: 'cut_off', text: `The model ran into its output limit ${MOST_CUT_OFF} times in a row.` };
  }
  if (text.trim() === '') return { reason: 'silent', text: 'The model sent an empty reply.' };
  if (!isWrittenCall(text, tools)) return { reason: 'answered', text };
  if (!keepsWritingCalls(steps)) return undefined;
  return {
    reason: 'silent',
    text: `The model wrote its tool call as text ${MOST_WRITTEN_CALLS} times, and none of those ran. Its server may need tool calling switched on.`,
  };
}

export async function converse(steps: LoopSteps): Promise<Stop> {
  const { run, signal, hooks } = steps;
  const tell = (text: string): void => run.append({ type: 'user_message', from: 'moss', text });
  let announced: string | undefined;
  for (;;) {
    signal.throwIfAborted();
    closeOpenCalls(run);
    const last = lastTurn(run.entries);
    if (last && last.open.length > 0) {
      await steps.runCalls(last.open.map(({ call }) => call));
      continue;
    }

    const stop = last && stopAfter(steps, last);
    if (stop?.reason === 'tool' || stop?.reason === 'repeating') return stop;
    // Checked before delivering messages, so that a message from work that ends in between is not missed.
    const awaited = stop?.reason === 'answered' ? steps.awaited() : undefined;
    if (await steps.deliver()) continue;
    if (awaited !== undefined) {
      if (awaited !== announced) run.announce({ type: 'progress', text: (announced = awaited) });
      await sleep(POLL_MS);
      continue;
    }
    announced = undefined;
    if (stop) {
      const objection = stop.reason === 'answered' ? await hooks.stop?.(stop.text, signal) : undefined;
      if (objection === undefined) return stop;
      tell(objection);
    } else if (last?.turn.brokeOff) tell(GO_ON);
    else if (last?.turn.message.toolCalls.length === 0) tell(NOTHING_RAN);
    else if (last && repetitions(run.entries) === WARN_AT) tell(WARNING);

    const limit = steps.beforeRequest?.();
    if (limit !== undefined) return { reason: 'limit', text: limit };
    await steps.request();
  }
}
