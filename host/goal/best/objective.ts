// What --maximize and --minimize ask for, and whether a goal can be measured by it.
import type { Check } from '../../../shared/check/check.ts';
import { refuse } from '../../../shared/error.ts';
import { isInside } from '../../../shared/paths.ts';
import { requireKnown } from '../../check/compare/known.ts';
import { parseObjective } from '../../check/compare/objective.ts';
import type { Objective } from '../../ledger/events/plan.ts';
import { resolvePath } from '../../tools/files/path.ts';
import { buildPathOf } from '../baseline.ts';
import type { Goal } from '../goal.ts';

export interface Direction {
  /** `METRIC[.STAT]` */
  maximize?: string;
  minimize?: string;
}

export function readObjective(
  { maximize, minimize }: Direction,
  check: Check | undefined,
  workspace: string,
): Objective {
  if (maximize !== undefined && minimize !== undefined)
    refuse(
      '--maximize does not go with --minimize.',
      'Keep one, and bound the other figure with a criterion.',
    );
  const flag = maximize === undefined ? '--minimize' : '--maximize';
  if (!check) refuse(`${flag} needs a check that measures the figure.`, 'Add --check FILE.');
  const objective = parseObjective(maximize ?? minimize ?? '', maximize === undefined ? 'lower' : 'higher');
  requireKnown(check, objective, workspace);
  return objective;
}

/** Two builds are run in turn, and one of them is put back. So moss must hold the files of both. */
export function requireOwnBuild(goal: Goal, workspace: string): void {
  if (goal.loop) refuse('A loop has no figure to improve.', 'Leave out the loop, or the figure.');
  const deploy = buildPathOf(goal);
  if (deploy === undefined)
    refuse('The check deploys nothing, so there are no two builds to compare.', 'Add deploy: to the check.');
  const path = [deploy].flat().find((one) => !isInside(resolvePath('/', one), resolvePath('/', workspace)));
  if (path !== undefined)
    refuse(
      `The check runs ${path}, which is outside the workspace and could not be put back.`,
      'Start moss in a folder that holds it.',
    );
}
