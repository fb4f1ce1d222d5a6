import type { Entry } from '../ledger/events.ts';
import { standing } from './history.ts';

/** The model is told at the first count, and stopped at the second. */
export const WARN_AT = 3;
export const STOP_AT = 5;
const LONGEST_CYCLE = 3;

/** Removes timings and output file names, so that two runs of the same test compare equal. */
function essenceOf(output: string): string {
  return output.replaceAll(/\d[\d.]* ?m?s\b|duration_ms:? [\d.]+|[\da-f]{8}\.txt/g, '');
}

/** Each reply since the user last spoke, as its calls and their results. */
function stepsOf(entries: readonly Entry[]): string[] {
  const steps: string[][] = [];
  let results: string[] = [];
  for (const entry of standing(entries).toReversed()) {
    if (entry.type === 'user_message' && !isWarning(entry.text)) break;
    if (entry.type === 'tool_finished') results.push(essenceOf(entry.text));
    if (entry.type !== 'turn') continue;
    steps.push([...entry.message.toolCalls.map((call) => call.name + call.arguments), ...results.sort()]);
    results = [];
    if (steps.length === STOP_AT * LONGEST_CYCLE) break;
  }
  return steps.map((step) => step.join('\0'));
}

export const WARNING =
  'You have made the same calls three times and got the same results. Do something else, or stop and say what blocks you.';

const isWarning = (text: string): boolean => text === WARNING;

/** How many times in a row the latest step, or cycle of steps, has had the same calls and the same results. */
export function repetitions(entries: readonly Entry[]): number {
  const steps = stepsOf(entries);
  let most = 0;
  for (let period = 1; period <= LONGEST_CYCLE; period++) {
    const differs = steps.findIndex((step, index) => step !== steps[index % period]);
    most = Math.max(most, Math.floor((differs === -1 ? steps.length : differs) / period));
  }
  return most;
}
