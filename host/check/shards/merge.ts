// Writes the shards' measurements into one run, as if one host had taken them. Whatever reads a check's run then
// reads this one.
import { constants } from 'node:fs';
import { copyFile, mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Check } from '../../../shared/check/check.ts';
import { Exit, MossError } from '../../../shared/error.ts';
import { harmless } from '../../../shared/text.ts';
import { foldId } from '../../device/registry/id.ts';
import { entriesOf, type EntryOf, lastEntry } from '../../ledger/events.ts';
import type { Round } from '../../ledger/events/check.ts';
import type { Plan } from '../../ledger/events/plan.ts';
import { SHARD_FORMAT } from '../../ledger/events/shards.ts';
import { changedFiles, MEASUREMENTS } from '../../ledger/files.ts';
import { judged } from '../../ledger/outcome.ts';
import type { RunRecord } from '../../ledger/record.ts';
import type { Run } from '../../ledger/run.ts';
import { isOpen } from '../compare/steps.ts';
import { originOf } from '../evidence/signature.ts';
import { recordPlan } from '../plan/carry-out.ts';
import { planResult, termsOf } from '../plan/outcome.ts';
import { afterHang } from '../hangs.ts';
import { type BoardProgress, progressOf, resultOf } from '../round.ts';
import { type Choice, hasEnded, isInDoubt } from './choose.ts';
import type { Attempt } from './read.ts';
import { roundsOf, type Slot, slotsOf } from './rounds.ts';
import { inOrder, nameOf, partOf, variantKey } from './split.ts';
import { overShards } from './verdict.ts';

/** One shard's share of the work, with the rounds of each of its runs. */
interface Share {
  name: string;
  boards: Set<string>;
  variants?: Set<string>;
  runs: { attempt: Attempt; rounds: Map<string, Round> }[];
}

/** One board in one round of the merged run. */
interface Cell {
  round: number;
  device: string;
}

/** What one run of a shard has for a cell. Its round and its board are as that run names them. */
interface Take extends BoardProgress {
  attempt: Attempt;
  rounds: Map<string, Round>;
  round?: Round;
  device?: string;
}

function sharesOf({ model: { shard }, attempts }: Choice): Share[] {
  return attempts.map((own, at) => {
    const place = { index: at + 1, count: shard.count };
    const { devices, plan } = partOf(shard, place);
    return {
      name: nameOf(place),
      boards: new Set(devices.map(foldId)),
      variants: plan?.kind === 'sweep' ? new Set(plan.variants.map(variantKey)) : undefined,
      runs: own.map((attempt) => ({ attempt, rounds: roundsOf(attempt) })),
    };
  });
}

async function copyEvidence(
  run: Run,
  from: string,
  entry: EntryOf<'measurement_judged'>,
  cell: Cell,
): Promise<void> {
  const folder = `${MEASUREMENTS}/${cell.round}-${cell.device}`;
  const moved = (path: string): string => folder + path.slice(entry.folder.length);
  for (const { path } of entry.files) {
    await mkdir(dirname(join(run.dir, moved(path))), { recursive: true });
    await copyFile(join(from, path), join(run.dir, moved(path)), constants.COPYFILE_EXCL);
  }
  const files = entry.files.map((file) => ({ ...file, path: moved(file.path) }));
  const [changed] = await changedFiles(run.dir, files);
  if (changed) throw new MossError(Exit.unproven, `${from} was written to while it was being merged.`);
  // The hang may be known to another run only.
  const finding = afterHang(run.entries, cell, { ...entry, ...cell });
  run.append({ ...entry, ...cell, ...finding, folder, files });
}

/** The last round that a run before this one began on the board. A host that died could not tell of a hang. */
function begunEarlier(takes: Take[], { attempt: { id } }: Take, device: string): [Take, number] | undefined {
  const earlier = takes
    .filter(({ attempt }) => inOrder(attempt.id, id) < 0)
    .toSorted((a, b) => inOrder(b.attempt.id, a.attempt.id));
  for (const take of earlier) {
    const last = entriesOf(take.attempt.entries, 'measurement_prepared').findLast(
      (one) => foldId(one.device) === foldId(device),
    );
    if (last) return [take, last.round];
  }
  return undefined;
}

function copyCycles(run: Run, slots: Slot[], cell: Cell, takes: Take[]): void {
  for (const take of takes) {
    for (const cycle of entriesOf(take.attempt.entries, 'power_cycled')) {
      if (cycle.round !== take.round?.round || cycle.device !== take.device) continue;
      const earlier = cycle.suspect === undefined ? begunEarlier(takes, take, cell.device) : undefined;
      const [{ rounds }, suspect] = earlier ?? [take, cycle.suspect];
      const at = slots.findIndex(({ key }) => suspect && rounds.get(key)?.round === suspect);
      const reason = earlier
        ? `${cycle.reason} An earlier run of the shard had measured there.`
        : cycle.reason;
      run.append({ ...cycle, ...cell, reason, suspect: at < 0 ? undefined : at + 1 });
    }
  }
}

/** The worst that any of the shard's runs found stands. Otherwise the run that counts speaks for the board. */
async function fillCell(
  run: Run,
  slots: Slot[],
  { key, step }: Slot,
  cell: Cell,
  share: Share,
): Promise<void> {
  const takes = share.runs.map(({ attempt, rounds }): Take => {
    const round = rounds.get(key);
    const device = round?.devices.find((id) => foldId(id) === foldId(cell.device));
    const progress = round && device !== undefined ? progressOf(attempt.entries, round.round, device) : {};
    return { attempt, rounds, round, device, ...progress };
  });
  const [counted] = takes;
  const failure = takes.find(
    (one) => one.judged?.verdict === 'fail' || (!one.judged && one.failed?.buildOutput !== undefined),
  );
  const take = (step?.of === 'baseline' ? undefined : (failure ?? takes.find(isInDoubt))) ?? counted;
  copyCycles(run, slots, cell, takes);
  if (take?.prepared) run.append({ ...take.prepared, ...cell });
  if (take?.judged) return copyEvidence(run, take.attempt.dir, take.judged, cell);
  if (take?.failed) return run.append({ ...take.failed, ...cell, next: undefined });
  const unmeasured = { type: 'measurement_failed', ...cell, exitCode: Exit.unproven } as const;
  if (!take || !hasEnded(take.attempt)) {
    const state = take ? 'is unfinished' : 'has no run that counts';
    return run.append({ ...unmeasured, reason: `Not measured: shard ${share.name} ${state}.` });
  }
  const { entries } = take.attempt;
  if (take.round && !isOpen(entries, resultOf(entries, take.round))) {
    const reason = `Not measured, because the canary of shard ${share.name} did not pass.`;
    return run.append({ ...unmeasured, reason, isHeldBack: true });
  }
  run.append({ ...unmeasured, reason: `Not measured: shard ${share.name} ended before this.` });
}

/** What the shards told their own users, each thing once; and their logs, for whoever asks where a figure came from. */
async function keepAccounts(run: Run, attempts: Attempt[]): Promise<void> {
  const told = new Set<string>();
  const isNew = (text: string): boolean => !told.has(text) && Boolean(told.add(text));
  await mkdir(join(run.dir, 'shards'));
  for (const { id, shard, entries, log } of attempts) {
    await writeFile(join(run.dir, 'shards', `${shard.index}-${id}.jsonl`), log);
    for (const gate of entriesOf(entries, 'gate')) if (isNew(gate.reason)) run.append(gate);
    for (const { text } of entriesOf(entries, 'notice'))
      if (isNew(text)) run.append({ type: 'notice', text: `Shard ${nameOf(shard)}: ${harmless(text)}` });
  }
}

/** Two hosts may write a board's id in different letter case. The one that measured it is followed. */
function spellingOf({ attempts }: Choice): (id: string) => string {
  const measured = attempts.flatMap(([first]) => (first ? partOf(first.shard, first.shard).devices : []));
  const spellings = new Map(measured.map((id) => [foldId(id), id]));
  return (id) => spellings.get(foldId(id)) ?? id;
}

function respelt(plan: Plan | undefined, spell: (id: string) => string): Plan | undefined {
  if (plan?.kind !== 'baseline') return plan;
  return { ...plan, stored: plan.stored?.map((one) => ({ ...one, device: spell(one.device) })) };
}

/** `adopted` is the shards' check, where it is this user's own. Nothing else is signed. */
export async function mergeInto(run: Run, choice: Choice, adopted: Check | undefined): Promise<RunRecord> {
  const { model, attempts, shards, problems } = choice;
  const { count, profile } = model.shard;
  const spell = spellingOf(choice);
  const [devices, plan] = [model.shard.devices.map(spell), respelt(model.shard.plan, spell)];
  const shared = { check: adopted ?? model.shard.check, devices, definedBy: 'user', profile } as const;
  run.append({ type: 'shards_merged', format: SHARD_FORMAT, count, shards, problems });
  await keepAccounts(run, attempts.flat());
  if (plan) run.append({ type: 'check_planned', ...shared, plan });
  const shares = sharesOf(choice);
  const slots = slotsOf(
    shared.check,
    plan,
    attempts.flatMap((own) => (plan?.kind === 'baseline' ? own.slice(0, 1) : own)),
  );
  for (const [at, slot] of slots.entries()) {
    const { check, step, hasBaseline, set = {} } = slot;
    const origin = adopted && !step?.isBaseline ? await originOf(run.id, { check, devices }) : undefined;
    run.append({ type: 'round_started', ...shared, round: at + 1, check, step, hasBaseline, origin });
    const sharing = shares.filter(({ variants }) => variants?.has(variantKey(set)) ?? true);
    for (const device of devices) {
      const share = sharing.find(({ boards }) => boards.has(foldId(device)));
      if (share) await fillCell(run, slots, slot, { round: at + 1, device }, share);
    }
  }
  if (plan?.kind === 'baseline') {
    const rows = planResult(run, { ...shared, plan }).comparison?.rows ?? [];
    run.append({ type: 'comparison_judged', terms: termsOf(devices, plan), rows });
  }
  const last = lastEntry(run.entries, 'round_started') ?? { ...shared, round: 1 };
  const result = plan ? recordPlan(run, { ...shared, plan }) : resultOf(run.entries, last);
  const { verdict, exitCode, reason, next } = overShards(run.entries, result);
  run.append({ type: 'attempt_judged', verdict, criteria: result.criteria, reason });
  return run.end({ ...judged(verdict, reason, next), exitCode });
}
