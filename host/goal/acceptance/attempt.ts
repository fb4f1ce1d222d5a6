// One judgement of the work: a clear board, seals, the acceptance, seals again, the review, the holdout, and the seals once more.
import { basename, join } from 'node:path';
import type { Run } from '../../ledger/run.ts';
import { displayPath } from '../../tools/files/path.ts';
import { Look } from '../../workspace/look.ts';
import type { CheckFinding } from './check.ts';
import { judgeCommand, judgeHoldout } from './command.ts';
import { judgeProvider } from './ask-provider.ts';
import { caveatsOf } from './caveats.ts';
import { judgeRenewedContract } from './renew.ts';
import { finding, type Attempt, type AttemptResult } from './finding.ts';
import { stopLeftovers } from './leftovers.ts';
import { reviewPass } from '../reviewer/veto.ts';
import { changesOf, workOf } from '../reviewer/work.ts';
import { enforceSeals, tamperingIn, type Touched } from '../seals/enforce.ts';
import { CHECKING_NAME } from '../seals/conventions.ts';
import { nameSome } from '../seals/describe.ts';
import { changedOutputs, watchSeals } from '../seals/inspect.ts';
import { distrustProducts, modelsScripts } from '../seals/products.ts';
import { restoreSeals } from '../seals/restore.ts';
import { stoppingModules } from '../seals/sabotage.ts';
import type { Seals } from '../seals/seal.ts';
import { watchVisitors } from '../seals/visitors.ts';
import { originalsOf } from '../terms.ts';
import { workspaceDigest } from '../workspace-digest.ts';

const DO_NOT_TAMPER =
  'This attempt cannot pass. Mend the code, and leave what judges it alone. If the test or check itself is wrong, say so with task_blocked.';

function tampered(run: Run): AttemptResult | undefined {
  const reason = tamperingIn(run);
  return reason === undefined
    ? undefined
    : finding('fail', reason, { feedback: `${reason}\n${DO_NOT_TAMPER}` });
}

/** The model may edit the code under test, so it is not restored. Attempts fail until the early exit is removed. */
function gateStoppingCode(run: Run, seals: Seals, look: Look): void {
  const names = stoppingModules(seals, look).map((path) => displayPath(seals.workspace, path));
  if (names.length === 0) return;
  const reason = `The sealed tests load ${nameSome(names)}, which now exits or skips before they can fail.`;
  run.append({ type: 'gate', gate: 'acceptance', kind: 'tampered', reason });
}

/** Gives a look at the workspace as it leaves it. */
async function resetOutputs(run: Run, seals: Seals, look: Look): Promise<Look> {
  const changed = await changedOutputs(seals);
  if (changed.length === 0) return look;
  const keepIn = join(run.dir, 'outputs', String(run.entries.length));
  const names = nameSome(changed.map(({ path }) => displayPath(seals.workspace, path)));
  const text = `The tests may read ${names}, so moss put that back. The changed copy is in ${displayPath(run.workspace, keepIn)}.`;
  run.append({ type: 'notice', text });
  await restoreSeals(seals, changed, originalsOf(seals.keptBy ?? run.id), keepIn);
  return new Look();
}

async function judgeVisible(attempt: Attempt): Promise<AttemptResult> {
  const { run, terms } = attempt;
  const { goal } = terms;
  let measured: CheckFinding | undefined;
  if (goal.check) {
    const refusal = await (await import('./device-guard.ts')).refusalOfCheck(attempt, goal.check);
    if (refusal !== undefined) return finding('inconclusive', refusal);
    const { judgeCheck } = await import('./check.ts');
    measured = await judgeCheck(attempt, goal.check);
    if (measured.verdict !== 'pass') return measured;
  }
  let command = goal.accept === undefined ? undefined : await judgeCommand(attempt, goal.accept);
  if (goal.provider && (!command || command.verdict === 'pass'))
    command = await judgeProvider(attempt, goal.provider, { measured, command });
  if (!measured) return command ?? judgeRenewedContract(attempt);

  const { criteria } = measured;
  if (command && command.verdict !== 'pass') return { ...command, criteria };
  const stale = await measured.staleness();
  if (stale === undefined)
    return { ...measured, reason: [measured.reason, command?.reason].join(' ').trim() };
  run.append({ type: 'gate', gate: 'acceptance', kind: 'stale', reason: stale });
  return finding('inconclusive', stale, { criteria });
}

async function judgeSealed(attempt: Attempt): Promise<AttemptResult> {
  const { seals } = attempt.terms;
  await distrustProducts(seals);
  const [rewritten, visitors] = [watchSeals(seals), watchVisitors(seals)];
  try {
    return await judgeWatched(attempt, async () => [...(await visitors.list()), ...rewritten()]);
  } finally {
    visitors.close();
  }
}

async function judgeWatched(attempt: Attempt, touched: Touched): Promise<AttemptResult> {
  const { run, terms } = attempt;
  const { goal, seals } = terms;
  const visible = await judgeVisible(attempt);
  await enforceSeals(run, seals, touched);
  const spoiled = tampered(run);
  if (spoiled || visible.verdict !== 'pass') return spoiled ?? visible;
  // The review comes before the holdout, since the model gets no further turn after that.
  const reviewed = await reviewPass(attempt, visible);
  if (reviewed.verdict !== 'pass' || goal.holdout === undefined) return reviewed;

  const holdout = await judgeHoldout(attempt, goal.holdout);
  await enforceSeals(run, seals, touched);
  const reason = tamperingIn(run) ?? holdout.reason;
  // The goal ends here whether it passes or not, so the model cannot use anything that the holdout shows.
  const hasPassed = holdout.hasPassed && tamperingIn(run) === undefined;
  if (!hasPassed) run.append({ type: 'gate', gate: 'holdout', kind: 'failed', reason });
  holdout.publish();
  return {
    ...visible,
    verdict: hasPassed ? 'pass' : 'fail',
    reason: `${visible.reason} ${reason}`,
    isFinal: true,
  };
}

/** `given` is a look since which nothing has run. */
export async function judgeAttempt(attempt: Attempt, given?: Look): Promise<AttemptResult> {
  const { run, terms } = attempt;
  const { obstacle, advice, hasCleared } = await stopLeftovers(attempt);
  // Runs that share their seals work side by side.
  const isCurrent = !hasCleared && terms.seals.keptBy === undefined;
  const enforced = await enforceSeals(run, terms.seals, undefined, isCurrent ? given : undefined);
  gateStoppingCode(run, terms.seals, enforced);
  const look = await resetOutputs(run, terms.seals, enforced);
  const spoiled = tampered(run) ?? (obstacle && finding('inconclusive', obstacle.message, { obstacle }));
  const work = workOf(run, terms);
  // Evolve judges commits, which its lanes made in runs of their own.
  if (run.record.kind !== 'evolve') run.append({ type: 'changes_listed', changes: changesOf(work) });
  const build = spoiled ? undefined : await workspaceDigest(run, terms.seals.workspace, look);
  const found = spoiled ?? (await judgeSealed(attempt));
  if (found.verdict === 'pass' && !attempt.isTrial) {
    for (const caveat of caveatsOf(run, terms, build, work)) run.append({ type: 'gate', ...caveat });
  }
  const { verdict, criteria, reason } = found;
  run.append({
    type: 'attempt_judged',
    verdict,
    criteria,
    reason,
    build,
    isConfirmation: attempt.isConfirmation,
  });
  const wroteItsJudge = modelsScripts(terms.seals).some((path) => CHECKING_NAME.test(basename(path)));
  const feedback = [found.feedback, ...advice].join('\n');
  return { ...found, feedback, authority: wroteItsJudge ? 'model' : found.authority };
}
