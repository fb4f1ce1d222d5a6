/** Who produced a figure. A workload can flatter itself; a probe and the board cannot be talked into it. */
export type Source = 'workload' | 'probe' | 'board' | 'after' | 'results';

/** One number, taken on the board. */
export interface Sample {
  /** Milliseconds since the job started, on the board's monotonic clock. */
  timeMs: number;
  source: Source;
  metric: string;
  /** The node or stream, where a log holds several; otherwise empty. */
  series: string;
  value: number;
}
