// One check, measured in parts by several hosts, and those parts made one run again.
import type { MergedShard, ShardPlace } from '../record.ts';
import type { Round } from './check.ts';
import type { Plan } from './plan.ts';

export const SHARD_FORMAT = 1;

/** A shard's place, and the whole that it is a part of: `devices` and `plan` are those of all shards together. */
export interface Shard extends ShardPlace, Pick<Round, 'check' | 'devices' | 'profile' | 'origin'> {
  format: number;
  /** The log's hashes start from it, and an artifact's folder may have another name. */
  runId: string;
  plan?: Plan;
  /** The check file, from the workspace and with `/`. */
  file?: string;
}

export type ShardEvent =
  /** A shard's second event. */
  | ({ type: 'shard_planned' } & Shard)
  /** With any problem, the run is no PASS. */
  | { type: 'shards_merged'; format: number; count: number; shards: MergedShard[]; problems: string[] };
