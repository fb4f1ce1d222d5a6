// Asking a board's system to reboot.
import { Exit, MossError } from '../../../shared/error.ts';
import { decodeText, harmless, shellWord } from '../../../shared/text.ts';
import { execJob } from '../jobs/exec.ts';
import type { JobEvent } from '../jobs/jobs.ts';
import type { Board, CallOptions } from '../link/board.ts';
import { LinkError } from '../link/transport.ts';

const ASK_MS = 60_000;
/** A shell's status for a command that a signal ended is above this. The shutdown sends one to everything. */
const SIGNALLED = 128;

/** Nothing in it may ask for a password. Its first line of output is the program that a sudo rule must name. */
const REBOOT = `PATH=$PATH:/usr/sbin:/sbin
program=$(command -v reboot) || program=/sbin/reboot
echo "$program"
if [ "$(id -u)" = 0 ]; then "$program"; else sudo -n "$program" || systemctl --no-ask-password reboot; fi`;

/** Resolves once the system has agreed, or has gone down before it could say so. */
export async function requestReboot(board: Board, user: string, { signal }: CallOptions): Promise<void> {
  const printed = { out: '', complaints: '' };
  function onEvents(events: JobEvent[]): void {
    for (const event of events)
      if (event.type === 'output') printed[event.isStderr ? 'complaints' : 'out'] += decodeText(event.data);
  }
  const spec = { command: REBOOT, label: 'reboot', timeoutMs: ASK_MS };
  // With no redial: a board that came back without the job's record would be rebooted again.
  const end = await execJob(board, spec, { signal, onEvents, patienceMs: 0 }).catch((error: unknown) => {
    if (!(error instanceof LinkError)) throw error;
  });
  if (!end || end.kind === 'AGENT_DIED' || end.kind === 'REBOOTED') return;
  if (end.kind !== 'EXITED') {
    throw new MossError(Exit.device, `${board.id} could not be rebooted. ${end.reason}`, {
      next: `Run "sudo reboot" there over ssh, or: moss device power ${board.id} cycle`,
    });
  }
  if (!end.exitCode || end.exitCode > SIGNALLED) return;
  const rule = shellWord(`${user} ALL=(root) NOPASSWD: ${printed.out.split('\n')[0]}`);
  const problem = `${board.id} did not let ${user} reboot it.\n${printed.complaints}`;
  throw new MossError(Exit.device, harmless(problem.trim()), {
    next: harmless(`To allow it, type this on the board: echo ${rule} | sudo tee /etc/sudoers.d/moss-reboot`),
  });
}
