// A goal's terms are kept outside the workspace for as long as it can be resumed. There the model does not
// come across the holdout, and neither it nor a stranger's checkout can supply what a resumed run obeys.
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Exit, MossError } from '../../shared/error.ts';
import { keepCheckSecrets } from '../check/host-variables.ts';
import { configDir } from '../config/folder.ts';
import { writeJsonFile } from '../config/json-file.ts';
import type { Scripts } from '../policy/effect.ts';
import type { Budget, Goal } from './goal.ts';
import type { Seals } from './seals/seal.ts';

const TERMS_FORMAT = 1;

/** In the run's folder, once the task is over: the holdout and its output. */
export const HOLDOUT_FILE = 'holdout.txt';

export interface Terms {
  goal: Goal;
  budget: Budget;
  seals: Seals;
  /** The scripts that the check runs on the board, as the user had them. */
  scripts?: Scripts;
}

/** All that a run keeps out of its model's reach. It goes when the run has passed, or is pruned. */
export const privateFolder = (runId: string): string => join(configDir(), 'goals', runId);
const fileOf = (runId: string): string => join(privateFolder(runId), 'terms.json');

/** Where the sealed files' originals are. */
export const originalsOf = (runId: string): string => join(privateFolder(runId), 'originals');

export const hasTerms = (runId: string): boolean => existsSync(fileOf(runId));

export function saveTerms(runId: string, terms: Terms): void {
  writeJsonFile(fileOf(runId), { version: TERMS_FORMAT, ...terms });
}

export function loadTerms<Saved extends Terms = Terms>(runId: string): Saved {
  if (!hasTerms(runId)) {
    throw new MossError(Exit.usage, `Run ${runId} cannot be resumed here: ${fileOf(runId)} is missing.`, {
      next: 'Resume it as the user and on the machine that began it, or start the goal again.',
    });
  }
  const { version, ...terms } = JSON.parse(readFileSync(fileOf(runId), 'utf8'));
  if (version > TERMS_FORMAT) {
    throw new MossError(Exit.usage, `Run ${runId} was begun by a newer moss.`, {
      next: 'Upgrade moss to resume it.',
    });
  }
  if (terms.goal?.check) keepCheckSecrets(terms.goal.check);
  return terms;
}

export function discardTerms(runId: string): void {
  rmSync(privateFolder(runId), { recursive: true, force: true });
}
