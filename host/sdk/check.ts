// A check as a run of its own. It needs no model.
import * as z from 'zod';
import { resumeCheck as collectCheck, runCheck } from '../check/run.ts';
import type { RunRecord } from '../ledger/record.ts';
import { type BoardOptions, boardsFor } from './boards.ts';
import { type CheckDefinition, checkFrom } from './check-definition.ts';
import { BOARD_OPTIONS, callback, prompt, RUN_OPTIONS, validateOptions, workspaceAt } from './options.ts';
import { running, type Running, type RunOptions } from './running.ts';
import { observeVerdict } from '../app/verdict-hooks.ts';

export interface ResumeCheckOptions extends RunOptions, Pick<BoardOptions, 'prompt'> {
  /** Holds `.moss/runs/`, and is where relative paths start. Default: the current folder. */
  workspace?: string;
  /** Gets what the user's Verdict hooks report. */
  onWarning?: (text: string) => void;
}

export interface CheckOptions extends ResumeCheckOptions, BoardOptions {
  /** Stop as soon as a bound is broken beyond recovery. */
  failFast?: boolean;
  /** Remove what earlier builds left on the board. */
  clean?: boolean;
  /** Start it and return a `running` record. `resumeCheck` collects the verdict. */
  detach?: boolean;
}

const COMMON = { ...RUN_OPTIONS, prompt, workspace: z.string(), onWarning: callback };

async function observed(
  workspace: string,
  record: RunRecord,
  options: ResumeCheckOptions,
): Promise<RunRecord> {
  await observeVerdict(workspace, record, (text) => options.onWarning?.(text));
  return record;
}

/** Deploys, measures and judges. It rejects only for bad input: a FAIL or a board out of reach is in the record. */
export function check(definition: string | CheckDefinition, options: CheckOptions = {}): Running<RunRecord> {
  return running(options, async (attendance) => {
    const flags = { failFast: z.boolean(), clean: z.boolean(), detach: z.boolean() };
    validateOptions('check()', { ...COMMON, ...BOARD_OPTIONS, ...flags }, options);
    const workspace = workspaceAt(options.workspace);
    const defined = checkFrom(definition, workspace);
    const devices = await boardsFor(options, defined, attendance.signal);
    return observed(
      workspace,
      await runCheck(workspace, defined, devices, { ...options, ...attendance }),
      options,
    );
  });
}

/** Collects a detached check, or goes on with one that was cut short. A verdict is never taken twice. */
export function resumeCheck(runId: string, options: ResumeCheckOptions = {}): Running<RunRecord> {
  return running(options, async (attendance) => {
    validateOptions('resumeCheck()', COMMON, options);
    const workspace = workspaceAt(options.workspace);
    return observed(workspace, await collectCheck(workspace, runId, { ...options, ...attendance }), options);
  });
}
