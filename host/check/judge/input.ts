import type { Rules } from '../definition/criteria.ts';
import type { Timeline } from './series/series.ts';

/** How the workload ended, and when on the job's clock: if it was stopped, when the stop began. */
export type Ending = { atMs: number } & (
  | /** By itself. */ {
      kind: 'exited';
      code: number | null;
      signal?: string | undefined;
      failedLine?: string;
      /** Which one, where the workload is several. */
      process?: string;
    }
  /** The agent stopped it, because the interval was over. */
  | { kind: 'completed' }
  /** The agent stopped it, because no first sample came within `startup:`. */
  | { kind: 'no-sample' }
  | { kind: 'timeout' }
  /** The host stopped it early: a bound was broken beyond recovery, or somebody asked. */
  | { kind: 'stopped' }
  /** The measurement itself broke: a reboot, a dead agent, a full disk. `reason` is a sentence. */
  | { kind: 'lost'; reason: string }
);

/** What happened on the board. */
export interface Observation {
  timeline: Timeline;
  /** Where the measured interval starts, after the warm-up. Absent if no first sample came. */
  startMs: number | undefined;
  ending: Ending;
  /** The last lines printed, for messages and for recognising a format. A few dozen are enough. */
  lastLines?: Partial<Record<'workload' | 'probe' | 'before' | 'ready' | 'after', readonly string[]>> & {
    /** Of each process and probe that has a name. */
    parts?: Record<string, readonly string[]>;
  };
}

export interface JudgeInput extends Observation {
  device: string;
  rules: Rules;
}
