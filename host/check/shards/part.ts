// A check's run as one shard of several.
import { relative, sep } from 'node:path';
import { Exit } from '../../../shared/error.ts';
import { plural } from '../../../shared/text.ts';
import { type Entry, lastEntry } from '../../ledger/events.ts';
import type { Plan } from '../../ledger/events/plan.ts';
import { type Shard, SHARD_FORMAT } from '../../ledger/events/shards.ts';
import type { Outcome, ShardPlace } from '../../ledger/record.ts';
import type { Run } from '../../ledger/run.ts';
import { originOf } from '../evidence/signature.ts';
import { nameOf, partOf, sortedBoards } from './split.ts';

export const MERGE = 'moss runs merge FOLDER..., with the run folders of all shards';

/** Of each build, where --repeat does not say. */
const COMPARED_RUNS = 8;

export type Sharded = ShardPlace & Pick<Shard, 'check' | 'devices' | 'plan' | 'profile'>;

/**
 * A comparison stops once all boards are clear, which no shard can know. So each measures the same number of runs,
 * and takes its share of the whole fleet's chance of a wrong answer.
 */
function forShards(plan: Plan | undefined, boards: number): Plan | undefined {
  if (plan?.kind !== 'baseline') return plan;
  const { looks } = plan;
  return { ...plan, looks: looks.length > 1 ? [Math.min(COMPARED_RUNS, Math.max(...looks))] : looks, boards };
}

export function sharded(whole: Omit<Sharded, keyof ShardPlace>, place: ShardPlace): Sharded {
  const { check, devices, plan, profile } = whole;
  return { ...place, check, devices: sortedBoards(devices), plan: forShards(plan, devices.length), profile };
}

export async function beginShard(run: Run, shard: Sharded): Promise<void> {
  const file = shard.check.file && relative(run.workspace, shard.check.file).replaceAll(sep, '/');
  const origin = await originOf(run.id, shard);
  run.append({ type: 'shard_planned', format: SHARD_FORMAT, runId: run.id, ...shard, file, origin });
}

const variantsIn = (plan: Plan | undefined): number => (plan?.kind === 'sweep' ? plan.variants.length : 0);

/** It measured nothing, so it has no verdict. It must not fail a matrix that is larger than the lab. */
export function idleOutcome(shard: Sharded): Outcome {
  const variants = variantsIn(shard.plan);
  const work =
    plural(shard.devices.length, 'board') + (variants > 0 ? ` and ${plural(variants, 'variant')}` : '');
  const reason = `Shard ${nameOf(shard)} has nothing to measure: the others take the ${work}.`;
  return { status: 'completed', verdict: null, exitCode: Exit.ok, reason, next: MERGE };
}

/** The outcome of a run, which says so if it is a shard's. */
export function asPart(entries: readonly Entry[], outcome: Outcome): Outcome {
  const shard = lastEntry(entries, 'shard_planned');
  if (!shard) return outcome;
  const { devices, plan } = partOf(shard, shard);
  const all = variantsIn(shard.plan);
  const variants = all > 0 ? `, ${variantsIn(plan)} of ${plural(all, 'variant')}` : '';
  const share = `${devices.length} of ${plural(shard.devices.length, 'board')}${variants}`;
  const reason = `Only a part of the check: shard ${nameOf(shard)}, with ${share}. ${outcome.reason}`;
  return { ...outcome, reason, next: outcome.next ?? MERGE };
}
