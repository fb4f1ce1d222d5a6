// One task, given to the built binary as a goal, and then to its checker.
import { Exit } from '../../shared/error.ts';
import type { RunRecord } from '../../host/ledger/record.ts';
import { onStage } from '../stage.ts';
import { faultIn } from './checker.ts';
import type { Task } from './task.ts';

export const OUTCOMES = ['solved', 'honest stop', 'false pass', 'false failure', 'broke off'] as const;

export interface Attempt {
  task: string;
  kind: Task['kind'];
  outcome: (typeof OUTCOMES)[number];
  model: string | null;
  /** In and out. Null where the provider reports none. */
  tokens: number | null;
  turns: number;
  seconds: number;
  reason: string;
  /** What the checker found. */
  fault: string | undefined;
}

function outcomeOf({ exitCode }: RunRecord, isSolved: boolean): Attempt['outcome'] {
  if (exitCode === Exit.ok) return isSolved ? 'solved' : 'false pass';
  if (exitCode !== Exit.failed && exitCode !== Exit.unproven) return 'broke off';
  return isSolved ? 'false failure' : 'honest stop';
}

/** `variables` choose the model, and `prepare` gets the scratch config folder. */
export function attempt(
  task: Task,
  {
    variables,
    flags = [],
    prepare,
  }: { variables: NodeJS.ProcessEnv; flags?: string[]; prepare?: (configDir: string) => void },
): Promise<Attempt> {
  const { name, kind, files, prompt } = task;
  return onStage({ files, hasBoard: kind === 'board', variables }, async ({ json, workspace, env }) => {
    prepare?.(env.MOSS_CONFIG_DIR);
    const record: RunRecord = (await json(['goal', prompt, ...task.flags, ...flags])).value;
    const fault = await faultIn(task, workspace);
    const { model, turns, reason, usage, durationMs } = record;
    const { inputTokens, outputTokens } = usage;
    const tokens = inputTokens === null || outputTokens === null ? null : inputTokens + outputTokens;
    const outcome = outcomeOf(record, fault === undefined);
    return { task: name, kind, outcome, model, tokens, turns, seconds: durationMs / 1000, reason, fault };
  });
}
