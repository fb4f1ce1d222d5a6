// A workload of several processes.
import type { Child, ExitStatus } from './child.ts';
import type { Measured } from './measurement.ts';

export type Process = Pick<Child, 'startMs' | 'exited'> & Measured;

/** In a timed interval the first exit is the workload's. Otherwise the first failure is, or the last exit. */
export function exitOfAll(processes: Process[], isTimed: boolean): Promise<ExitStatus> {
  let running = processes.length;
  return new Promise((resolve) => {
    for (const { name, exited } of processes) {
      void exited.then((status) => {
        if (--running === 0 || isTimed || status.exitCode !== 0) resolve({ process: name, ...status });
      });
    }
  });
}
