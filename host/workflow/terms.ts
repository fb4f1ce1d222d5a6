// The terms that all steps share. Each step must keep every other step's seals, so none can weaken a later acceptance.
import { basename } from 'node:path';
import { entriesOf, type Entry } from '../ledger/events.ts';
import type { Scripts } from '../policy/effect.ts';
import { displayPath } from '../tools/files/path.ts';
import type { Budget } from '../goal/goal.ts';
import { inTurn, sealRequestOf } from '../goal/seals/enforce.ts';
import { CHECKING_NAME } from '../goal/seals/conventions.ts';
import { inspectSeals } from '../goal/seals/inspect.ts';
import { placeSeals } from '../goal/seals/place.ts';
import type { SealedFile, Seals } from '../goal/seals/seal.ts';
import { originalsOf, saveTerms, type Terms } from '../goal/terms.ts';
import type { Plan } from './plan.ts';

export interface WorkflowTerms extends Terms {
  plan: Plan;
  /** By step: the scripts that its check runs on the board, as the user had them. */
  stepScripts: [id: string, scripts: Scripts][];
}

async function sealPlan(runId: string, workspace: string, plan: Plan): Promise<Seals> {
  const requests = plan.steps.map(({ goal }) => sealRequestOf(workspace, goal));
  const request = {
    workspace,
    commands: requests.flatMap(({ commands }) => commands),
    checkFiles: [plan.file, ...requests.flatMap(({ checkFiles }) => checkFiles)],
    protect: [...new Set(requests.flatMap(({ protect }) => protect))],
    unprotect: [...new Set(requests.flatMap(({ unprotect }) => unprotect))],
  };
  const seals = await placeSeals(request, originalsOf(runId));
  return { ...seals, unwritten: [...new Set(seals.unwritten)], keptBy: runId };
}

export async function drawUpWorkflow(
  runId: string,
  workspace: string,
  plan: Plan,
  budget: Budget,
): Promise<WorkflowTerms> {
  const stepScripts: WorkflowTerms['stepScripts'] = [];
  for (const { id, goal } of plan.steps) {
    if (!goal.check) continue;
    const { deployedScripts } = await import('../tools/device/measure.ts');
    stepScripts.push([id, await deployedScripts(goal.check)]);
  }
  const seals = await sealPlan(runId, workspace, plan);
  return { goal: { intent: plan.name }, budget, seals, plan, stepScripts };
}

/**
 * Seals the tests that finished steps wrote, so that a later step cannot pass by weakening them. A file that
 * an unfinished step has named in a call may be that step's own, and waits for its end.
 */
export function sealNewTests(runId: string, terms: WorkflowTerms, unfinished: () => Entry[]): Promise<void> {
  const { seals, plan } = terms;
  const judges = ({ path, why }: SealedFile): boolean =>
    why === 'test' ||
    why === 'probe' ||
    (why === 'acceptance script' && CHECKING_NAME.test(displayPath(seals.workspace, path)));
  return inTurn(seals, async () => {
    const { files } = await sealPlan(runId, seals.workspace, plan);
    const taken = new Set([...seals.files, ...(await inspectSeals(seals))].map(({ path }) => path));
    const named = JSON.stringify(entriesOf(unfinished(), 'tool_started').map(({ input }) => input));
    const added = files.filter(
      (file) => judges(file) && !taken.has(file.path) && !named.includes(basename(file.path)),
    );
    // Changed in place, because running steps hold this same object.
    seals.files = [...seals.files, ...added];
    saveTerms(runId, terms);
  });
}
