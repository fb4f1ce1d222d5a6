// A check as a run of its own. It needs no model.
import * as z from 'zod';
import * as app from '../app/check.ts';
import type { PlanOptions } from '../check/plan/options.ts';
import { PLAN_OPTIONS } from '../app/plan-options.ts';
import type { RunRecord } from '../ledger/record.ts';
import type { BoardOptions } from './boards.ts';
import { type CheckDefinition, checkSource } from './check-definition.ts';
import { BOARD_OPTIONS, callback, prompt, RUN_OPTIONS, validateOptions, workspaceAt } from './options.ts';
import { running, type Running, type RunOptions } from './running.ts';

export interface ResumeCheckOptions extends RunOptions, Pick<BoardOptions, 'prompt'> {
  /** Holds `.moss/runs/`, and is where relative paths start. Default: the current folder. */
  workspace?: string;
  /** Gets what the user's Verdict hooks report. */
  onWarning?: (text: string) => void;
}

export interface CheckOptions extends ResumeCheckOptions, BoardOptions, PlanOptions {
  /** Stop as soon as a bound is broken beyond recovery. */
  failFast?: boolean;
  /** Remove what earlier builds left on the board. */
  clean?: boolean;
  /** Start it and return a `running` record. `resumeCheck` collects the verdict. */
  detach?: boolean;
  /** Find which functions take the time. They are in the record's `profile`. */
  profile?: boolean;
}

const COMMON = { ...RUN_OPTIONS, prompt, workspace: z.string(), onWarning: callback };

/** Deploys, measures and judges. It rejects only for bad input: a FAIL or a board out of reach is in the record. */
export function check(definition: string | CheckDefinition, options: CheckOptions = {}): Running<RunRecord> {
  return running(options, async (context) => {
    const flags = { failFast: z.boolean(), clean: z.boolean(), detach: z.boolean(), profile: z.boolean() };
    validateOptions(
      'check()',
      { ...COMMON, ...BOARD_OPTIONS, ...PLAN_OPTIONS, shard: z.string(), ...flags },
      options,
    );
    const workspace = workspaceAt(options.workspace);
    const input = { ...options, workspace, check: checkSource(definition, workspace) };
    return app.check(input, context);
  });
}

/** Collects a detached check, or goes on with one that was cut short. A verdict is never taken twice. */
export function resumeCheck(runId: string, options: ResumeCheckOptions = {}): Running<RunRecord> {
  return running(options, async (context) => {
    validateOptions('resumeCheck()', COMMON, options);
    const workspace = workspaceAt(options.workspace);
    return app.resumeCheck({ workspace, id: runId }, context);
  });
}
