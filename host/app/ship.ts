// Ships the build that a check or a goal passed, as a service. It needs no model.
import { basename } from 'node:path';
import type { Check } from '../../shared/check/check.ts';
import { describeWorkload } from '../../shared/check/commands.ts';
import { Exit, MossError, refuse } from '../../shared/error.ts';
import { passedVariables } from '../check/definition/host-variables.ts';
import { lacksSecrets, ownCheck } from '../check/evidence/signature.ts';
import { checkedName, tidied } from '../device/deploy/app-name.ts';
import { selectDevices } from '../device/registry/select.ts';
import { entriesOf, lastEntry } from '../ledger/events.ts';
import type { Gate, RunRecord } from '../ledger/record.ts';
import { findRun, type RunFilter, type StoredRun, storedRuns } from '../ledger/store.ts';
import { requireBuild } from '../ship/build.ts';
import { checkAgain, isShippable, type Pass, passIn } from '../ship/pass.ts';
import { continueShipment, startShipment } from '../ship/run.ts';
import { isInModelsShell } from '../workspace/shell/models-shell.ts';
import { type BoardChoice, namesBoards } from './boards.ts';
import type { Context } from './context.ts';
import { verifyRun } from './runs/verify.ts';
import { runVerdictHooks } from './verdict-hooks.ts';

/** A board does its own building and measuring, so the host can attend to more of them than it would deploy to. */
export const SHIP_CONCURRENCY = 32;
const RUNS_LOOKED_BACK = 50;
const JUDGED: RunFilter = { kind: ['check', 'task', 'loop', 'workflow'] };
/** These stand beside a pass. The other gates tell of attempts before it. */
const CAVEATS: Gate['kind'][] = ['unread', 'on_board', 'kept', 'failed_before', 'unsealed', 'supplied'];

export interface ShipInput extends BoardChoice {
  workspace: string;
  /** A check or a goal. Default: the latest, whatever came of it. */
  run?: string;
  name?: string;
  /** Ships a goal's changes that no reviewer answered for, without asking. */
  unreviewed?: boolean;
}

/** An earlier pass is only ever named: the user may think that what failed just now is being shipped. */
function requirePass(workspace: string, source: StoredRun, wasNamed: boolean): Pass {
  const pass = passIn(source);
  if (!(pass instanceof MossError)) return pass;
  if (wasNamed) throw pass;
  const earlier = [...storedRuns(workspace, { ...JUDGED, limit: RUNS_LOOKED_BACK })].find(isShippable);
  const offer = earlier ? ` An earlier run passed, and is shipped only by name: moss ship ${earlier.id}` : '';
  refuse(`${pass.message} It is the latest here.${offer}`, pass.next);
}

function findSource(workspace: string, reference: string | undefined): StoredRun {
  let isDamaged = false;
  if (
    reference === undefined &&
    storedRuns(workspace, JUDGED, () => (isDamaged = true)).next().done &&
    !isDamaged
  )
    refuse(
      'No check or goal has run here, so there is nothing to ship.',
      'moss check FILE, and then moss ship',
    );
  return findRun(workspace, reference, JUDGED);
}

async function requireIntact(workspace: string, { id }: StoredRun): Promise<void> {
  const { problems, earlierRules } = await verifyRun(workspace, id);
  const [problem] = [
    ...problems,
    ...earlierRules
      .filter(({ stored, today }) => stored === 'pass' && today !== 'pass')
      .map(({ reason }) => `By today's rules: ${reason}`),
  ];
  if (problem === undefined) return;
  throw new MossError(Exit.unproven, `Run ${id} does not verify, so it is not shipped. ${problem}`, {
    next: `moss runs verify ${id}`,
  });
}

/** A log holds commands, and could come with a checkout. */
async function requireOwnCheck(id: string, round: Pass['round']): Promise<Check> {
  const check = await ownCheck(id, round);
  if (check) return check;
  const again = `${checkAgain(round.check)}, and then moss ship`;
  if (lacksSecrets(round.check)) {
    refuse(
      `The check of run ${id} holds a secret, which no run stores, and no check file gives that same check now.`,
      `Keep the secret in the check file, or name it under "passEnv". Then: ${again}`,
    );
  }
  refuse(
    `Run ${id} holds commands that this user did not sign: it came with a checkout, or from an earlier moss.`,
    again,
  );
}

/** Two projects may well both have a check.yaml, and one must not replace the other's service. */
function nameOf(check: Check): string {
  const isUnnamed = check.name === describeWorkload(check) || /^\.?(moss[-_.]?)?(check)?$/i.test(check.name);
  return tidied(isUnnamed ? basename(check.dir) : check.name);
}

/** In a search, the reviews of attempts that were put back say nothing of the one that passed. */
export function isUnreviewed(entries: StoredRun['entries']): boolean {
  let [ofBest, latest] = [false, false];
  for (const entry of entries) {
    if (entry.type === 'change_reviewed') latest = entry.result === 'unanswered';
    else if (entry.type === 'attempt_weighed') latest = ofBest = entry.isKept ? latest : ofBest;
  }
  return latest;
}

async function caveatsOf(
  { workspace, unreviewed: isAllowed }: ShipInput,
  source: StoredRun,
  { digest }: Pass,
  { prompt, signal }: Context,
): Promise<Gate[]> {
  const { id, entries, record } = source;
  const caveats = record.gates.filter(({ kind }) => CAVEATS.includes(kind));
  const hasFailed = (run: StoredRun): boolean =>
    run.id > id &&
    entriesOf(run.entries, 'measurement_judged').some(
      (one) => one.digest === digest && one.verdict === 'fail',
    );
  const later = [...storedRuns(workspace, { limit: RUNS_LOOKED_BACK })].find(hasFailed);
  if (later)
    caveats.push({
      gate: 'acceptance',
      kind: 'failed_before',
      reason: `The same build has since failed, in run ${later.id}.`,
    });
  const unreviewed = record.gates.findLast(({ kind }) => kind === 'unreviewed');
  if (!unreviewed || !isUnreviewed(entries)) return caveats;
  if (!isAllowed && !(await prompt?.confirm(`${unreviewed.reason} Ship it all the same?`, signal)))
    refuse(
      `Nothing was shipped. ${unreviewed.reason}`,
      `Read the changes, or have "moss review" read them. Then: moss ship ${id} --unreviewed`,
    );
  return [...caveats, unreviewed];
}

/** A goal's commit is where it began, and the model's work came on top. */
function commitShipped({ record: { kind, commit } }: StoredRun): RunRecord['commit'] {
  return kind === 'check' ? commit : commit && { ...commit, dirty: true };
}

/** A search ends on its best attempt, and any other goal on its last. */
function attemptToRestore({ entries, record }: StoredRun): number | undefined {
  const passed =
    entriesOf(entries, 'attempt_weighed').findLast(({ isKept }) => isKept)?.attempt ?? record.attempts;
  const restored = lastEntry(entries, 'files_restored');
  return restored?.by === 'user' && restored.attempt !== passed ? passed : undefined;
}

/** It throws where nothing may be shipped. A release that went back, or a board out of reach, is in the record. */
export async function ship(input: ShipInput, context: Context): Promise<RunRecord> {
  const { workspace, canary = 1, concurrency = SHIP_CONCURRENCY } = input;
  const source = findSource(workspace, input.run);
  const commit = commitShipped(source);
  if (source.record.verdict === 'pass') await requireIntact(workspace, source);
  const pass = requirePass(workspace, source, input.run !== undefined);
  const { round, digest, unjudged } = pass;
  const check = await requireOwnCheck(source.id, round);
  passedVariables(check);
  const name = checkedName(input.name ?? nameOf(check));
  const devices = await selectDevices(namesBoards(input) ? input : { devices: round.devices });
  const attempt = attemptToRestore(source);
  const build = await requireBuild(
    workspace,
    { source: source.id, digest, check, commit, attempt },
    context.signal,
  );
  const caveats = await caveatsOf(input, source, pass, context);
  const shipment = { source: source.id, name, digest, check, unjudged, devices, canary, concurrency };
  const found = { build, caveats, commit };
  return runVerdictHooks(workspace, await startShipment(workspace, shipment, found, context), context.warn);
}

/** Brings open trials to their end, and tries again where no verdict could be had. */
export async function resumeShipment(
  { workspace, id }: { workspace: string; id: string },
  context: Context,
): Promise<RunRecord> {
  const stored = findRun(workspace, id, { kind: ['ship'] });
  // The permissions can tell `moss ship` by its words, and cannot tell what `moss resume` would resume.
  if (isInModelsShell())
    refuse(
      `Run ${stored.id} is a shipment, which a model may not resume.`,
      `Type it yourself: moss resume ${stored.id}`,
    );
  const record = await continueShipment(workspace, stored, context);
  return record === stored.record ? record : runVerdictHooks(workspace, record, context.warn);
}
