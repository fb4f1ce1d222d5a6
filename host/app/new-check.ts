// `moss check --new`: from a command to a check file that passes today.
import { accessSync, constants, lstatSync, writeFileSync } from 'node:fs';
import { dirname, relative, resolve, sep } from 'node:path';
import { messageOf, refuse } from '../../shared/error.ts';
import { parseCheck } from '../check/definition/check.ts';
import { keepCheckSecrets } from '../check/definition/host-variables.ts';
import { conclude, finish } from '../check/run.ts';
import { type StarterKeys, Trial } from '../check/starter/trial.ts';
import type { RunRecord } from '../ledger/record.ts';
import { Run } from '../ledger/run.ts';
import { type BoardChoice, boardsFor } from './boards.ts';
import type { Context } from './context.ts';

export interface NewCheckInput extends BoardChoice {
  workspace: string;
  file: string;
  /** `run`, and any other keys of a check but `expect`. `deploy` starts from the workspace. */
  keys: StarterKeys & { run: string; deploy?: string };
}

export interface NewCheck {
  record: RunRecord;
  /** Absent if nothing was written, and the record then says why. */
  written?: { reader: string | undefined };
}

function requireFree(path: string, shown: string): void {
  if (/\.json$/i.test(path)) refuse(`${shown} could hold no comments.`, 'Name a .yaml file.');
  try {
    accessSync(dirname(path), constants.W_OK);
    if (!lstatSync(path, { throwIfNoEntry: false })) return;
  } catch (error) {
    refuse(`Cannot write ${shown}: ${messageOf(error)}`, 'Name a file in a folder that you can write to.');
  }
  refuse(
    `${shown} exists already, and is left as it is.`,
    `Name another file, or run it: moss check ${shown}`,
  );
}

/** Throws only for bad input. It never overwrites a file. */
export async function newCheck(input: NewCheckInput, context: Context): Promise<NewCheck> {
  const { workspace } = input;
  const file = resolve(workspace, input.file);
  requireFree(file, input.file);
  const { deploy: path, ...given } = input.keys;
  const deploy = path && (relative(dirname(file), resolve(workspace, path)).replaceAll(sep, '/') || '.');
  const check = keepCheckSecrets(parseCheck({ deploy, ...given, expect: ['mem >= 0'] }, dirname(file), file));
  const [device, ...others] = await boardsFor(input, check, context);
  if (device === undefined || others.length > 0) refuse('--new tries one board.', 'Name it with --device.');
  const run = Run.start(workspace, { kind: 'check', goal: check.name, authority: 'user' }, context.listener);
  let written: NewCheck['written'];
  async function write(board: string): Promise<RunRecord> {
    const trial = new Trial(run, file, board, context);
    const { text, reader, result } = await trial.carryOut({ device: board, deploy, ...given });
    requireFree(file, input.file);
    writeFileSync(file, text, { flag: 'wx' });
    written = { reader };
    return conclude(run, result);
  }
  const record = await finish(run, () => write(device), context);
  return { record, written };
}
