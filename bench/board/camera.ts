// The README's check, on a camera loop that is known to be healthy or to stall.
import type { RunRecord } from '../../host/ledger/record.ts';
import { writeFiles } from '../../test/support/scratch.ts';
import { waitFor } from '../../test/support/wait.ts';
import { DEVICE, type Machine } from './machine.ts';

/**
 * After a stall it makes up for the frames that it owes, so only the stamps can show that there was one. It owns up
 * to being over 20 ms behind, which is 2% of a window: on a busy host even the healthy loop is not always healthy.
 */
const CAMERA = `import itertools, sys, time
stall_at = int(sys.argv[1])
start = time.monotonic()
for frame in itertools.count(1):
    behind = time.monotonic() - start - (frame - 1) / 30
    print("MOSS frame latency=12.5" + (f" behind={behind}" if behind > 0.02 else ""))
    if frame == stall_at:
        time.sleep(0.25)
    time.sleep(max(0, start + frame / 30 - time.monotonic()))
`;

export interface Finding {
  what: string;
  found: string;
  target: string;
  holds: boolean;
}

export interface Outcome {
  verdict: string;
  reason: string;
}

export function writeCheck({ user }: Machine, criterion: string, stallAt = 0): void {
  const check = { deploy: 'app', run: `python3 camera.py ${stallAt}`, expect: [criterion] };
  writeFiles(user.workspace, { 'app/camera.py': CAMERA, 'camera.yaml': JSON.stringify(check) });
}

export const CHECK = ['check', 'camera.yaml', '--device', DEVICE];

/** Runs a command that prints a run's record, or a list that begins with one. */
export async function outcomeOf({ user }: Machine, command: string[]): Promise<Outcome> {
  const { value } = await user.json(command);
  const { verdict, reason, criteria }: RunRecord = value.runs?.[0] ?? value;
  const outcome = { verdict: verdict ?? 'none', reason: criteria?.[0]?.reason ?? reason ?? '' };
  console.error(`  ${outcome.verdict}: ${outcome.reason}`);
  return outcome;
}

export async function awaitCamera(machine: Machine): Promise<void> {
  const wait = 'until pgrep -f "^python3 camera" >/dev/null; do sleep 1; done; sleep 2; echo running';
  await waitFor('the camera', () => machine.ssh(wait));
}
