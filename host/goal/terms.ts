// A goal's terms are stored outside the workspace for as long as it can be resumed. That hides the holdout from the
// model, and keeps both the model and a cloned repository from changing what a resumed run does.
import { existsSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { refuse } from '../../shared/error.ts';
import { keepCheckSecrets } from '../check/definition/host-variables.ts';
import { configDir } from '../config/folder.ts';
import { writeJsonFile } from '../config/json-file.ts';
import type { Scripts } from '../policy/effect.ts';
import { sweepPool } from '../workspace/contents.ts';
import type { Budget, Goal } from './goal.ts';
import { contentsPool } from './seals/originals.ts';
import type { Seals } from './seals/seal.ts';

const TERMS_FORMAT = 1;
/** Seals and terms are stored before their run exists, so ones younger than this are not orphans. */
const BEGINNING_MS = 60 * 60_000;

/** Written in the run's folder once the goal is over: the holdout and its output. */
export const HOLDOUT_FILE = 'holdout.txt';

export interface Terms {
  goal: Goal;
  budget: Budget;
  seals: Seals;
  /** The scripts that the check runs on the board, as the user had them. */
  scripts?: Scripts;
}

const goalsFolder = (): string => join(configDir(), 'goals');

/** Holds what the model must not see or change. It is deleted when the run passes or is pruned. */
export const privateFolder = (runId: string): string => join(goalsFolder(), runId);
const fileOf = (runId: string): string => join(privateFolder(runId), 'terms.json');

/** Where the sealed files' originals are. */
export const originalsOf = (runId: string): string => join(privateFolder(runId), 'originals');

export const hasTerms = (runId: string): boolean => existsSync(fileOf(runId));

export function saveTerms(runId: string, terms: Terms): void {
  writeJsonFile(fileOf(runId), { version: TERMS_FORMAT, ...terms });
}

export function loadTerms<Saved extends Terms = Terms>(runId: string): Saved {
  if (!hasTerms(runId)) {
    refuse(
      `Run ${runId} cannot be resumed here: ${fileOf(runId)} is missing.`,
      'Resume it as the user and on the machine that began it, or start the goal again.',
    );
  }
  const { version, ...terms } = JSON.parse(readFileSync(fileOf(runId), 'utf8'));
  if (version > TERMS_FORMAT) {
    refuse(`Run ${runId} was begun by a newer moss.`, 'Upgrade moss to resume it.');
  }
  if (terms.goal?.check) keepCheckSecrets(terms.goal.check);
  return terms;
}

export function discardTerms(runId: string): void {
  const hadOriginals = existsSync(originalsOf(runId));
  rmSync(privateFolder(runId), { recursive: true, force: true });
  if (hadOriginals) sweepPool(contentsPool());
}

function isOrphan(runId: string, patienceMs: number): boolean {
  const idleMs = Date.now() - statSync(privateFolder(runId)).mtimeMs;
  if (!hasTerms(runId)) return existsSync(originalsOf(runId)) && idleMs > Math.max(patienceMs, BEGINNING_MS);
  if (patienceMs > 0 && idleMs < patienceMs) return false;
  const { workspace } = loadTerms(runId).seals;
  if (!existsSync(workspace)) return true;
  // A lane's run is in the workspace that its copy was made from.
  const isCopy = basename(dirname(workspace)) === 'worktrees';
  return !isCopy && idleMs > BEGINNING_MS && !existsSync(join(workspace, '.moss', 'runs', runId));
}

/** Discards what is kept for goals whose workspace or run is gone, and that have been idle for this long. */
export function discardOrphanedTerms(patienceMs: number): void {
  for (const runId of existsSync(goalsFolder()) ? readdirSync(goalsFolder()) : []) {
    try {
      if (isOrphan(runId, patienceMs)) discardTerms(runId);
    } catch {
      // Terms that cannot be read may be a newer moss's, and stay.
    }
  }
}
