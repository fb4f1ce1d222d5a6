// Asking for more than one round. The command line, the SDK and the MCP server all take these.
export const MOST_VARIANTS = 64;
export const MOST_REPEATS = 100;
export const MOST_ROUNDS = 500;

export interface PlanOptions {
  /** Variables that take the place of those in the check's `env`. */
  set?: Record<string, string | number>;
  /** Measure this many times. It passes only if every run does. */
  repeat?: number;
  /** Measure every combination of these variables' values. It passes if one does. */
  sweep?: Record<string, (string | number)[]>;
  /** `METRIC[.STAT]`, by which a sweep's best variant is chosen. Default: the first criterion's figure. */
  maximize?: string;
  minimize?: string;
  /** A git revision, a stored run, or the path of a run's JSON export. */
  baseline?: string;
  /** In percent: how much worse than the baseline a figure may be. Default: 5. */
  threshold?: number;
  /** `I/N`: measure only this part of the boards and variants. The parts get their verdict when they are merged. */
  shard?: string;
}
