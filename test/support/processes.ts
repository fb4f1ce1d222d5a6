import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { hasCode } from '../../shared/error.ts';

export function isAlive(pid: number) {
  try {
    process.kill(pid, 0);
    if (process.platform !== 'linux') return true;
    // A zombie's other threads hold its sockets open until they too have ended.
    return (
      !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'latin1')) ||
      readdirSync(`/proc/${pid}/task`).length > 1
    );
  } catch {
    return false;
  }
}

/** Detached processes, such as board agents, are known by the scratch home that they inherited. */
export function processesWithHomeIn(folder: string) {
  const pids = existsSync('/proc') ? readdirSync('/proc').map(Number).filter(Boolean) : [];
  return pids.filter((pid) => {
    try {
      // On a later Node, tsx starts its compiler under the scratch home. That ends with this process, which needs it.
      if (readFileSync(`/proc/${pid}/comm`, 'utf8') === 'esbuild\n') return false;
      const variables = readFileSync(`/proc/${pid}/environ`, 'utf8').split('\0');
      return pid !== process.pid && variables.some((entry) => `${entry}/`.startsWith(`HOME=${folder}/`));
    } catch {
      return false;
    }
  });
}

export function kill(pid: number, signal: NodeJS.Signals = 'SIGKILL') {
  try {
    process.kill(pid, signal);
  } catch (error) {
    if (!hasCode(error, 'ESRCH')) throw error;
  }
}
