// Shipping the build that a check or a goal passed. It needs no model.
import * as z from 'zod';
import * as app from '../app/ship.ts';
import type { RunRecord } from '../ledger/record.ts';
import type { BoardOptions } from './boards.ts';
import type { ResumeCheckOptions } from './check.ts';
import {
  BOARD_OPTIONS,
  callback,
  prompt,
  RUN_OPTIONS,
  validate,
  validateOptions,
  workspaceAt,
} from './options.ts';
import { running, type Running } from './running.ts';

/** The boards default to those that the run passed on, and `canary` to 1. */
export interface ShipOptions extends ResumeCheckOptions, BoardOptions {
  /** The app that it becomes, or replaces. Default: the check's name. */
  name?: string;
  /** Ships a goal's changes that no reviewer answered for. Without it, `prompt` must confirm that. */
  unreviewed?: boolean;
}

const COMMON = { ...RUN_OPTIONS, prompt, workspace: z.string(), onWarning: callback };

/** It rejects where nothing may be shipped. A release that went back is in the record's `shipment`. */
export function ship(runId: string, options: ShipOptions = {}): Running<RunRecord> {
  return running(options, async (context) => {
    validate('ship(): runId', z.string().min(1), runId);
    validateOptions(
      'ship()',
      { ...COMMON, ...BOARD_OPTIONS, name: z.string(), unreviewed: z.boolean() },
      options,
    );
    return app.ship({ ...options, workspace: workspaceAt(options.workspace), run: runId }, context);
  });
}

/** Goes on with a shipment that was cut short. A verdict is never taken twice. */
export function resumeShipment(runId: string, options: ResumeCheckOptions = {}): Running<RunRecord> {
  return running(options, async (context) => {
    validateOptions('resumeShipment()', COMMON, options);
    return app.resumeShipment({ workspace: workspaceAt(options.workspace), id: runId }, context);
  });
}
