// `--detach`: the same command is started again with no terminal, and this one leaves once that is at work.
import { spawn } from 'node:child_process';
import { Exit } from '../../../shared/error.ts';
import type { Listener } from '../../ledger/events.ts';
import { note, print, printJson } from '../print.ts';
import { readRun } from '../../app/runs/read.ts';
import { registerBackgroundRun } from '../../app/runs/live.ts';

const MARK = 'MOSS_DETACHED';
const AT_WORK = ['goal_set', 'shipment_planned'];

/** Whether this is the process that stays. What it starts must not take itself for that. */
export const isDetached = process.env[MARK] !== undefined && process.send !== undefined;
delete process.env[MARK];

/** For the process that stays: reports its run once nothing stands in the way of the work. */
export function reportWhenAtWork(workspace: string): Listener {
  let hasReported = false;
  return ({ type }, runId) => {
    if (!AT_WORK.includes(type) || hasReported) return;
    hasReported = true;
    registerBackgroundRun(workspace, runId);
    // The other side may have gone, which is no reason to stop.
    process.send?.(runId, () => {});
  };
}

/** Whatever keeps the work from starting is shown here, with its own exit code. */
export async function detach(workspace: string, { json }: { json?: boolean }): Promise<void> {
  // It is moss itself, so it keeps the keys that other children are denied.
  const child = spawn(process.execPath, [...process.execArgv, ...process.argv.slice(1)], {
    detached: true,
    windowsHide: true,
    env: { ...process.env, [MARK]: '1' },
    stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
  });
  const printed: Buffer[] = [];
  child.stdout?.on('data', (bytes: Buffer) => printed.push(bytes));
  child.stderr?.on('data', (bytes: Buffer) => process.stderr.write(bytes));
  const stop = (): boolean => child.kill('SIGTERM');
  process.once('SIGINT', stop);
  const result = await new Promise<string | number>((resolve, reject) => {
    child.once('message', (runId: string) => resolve(runId));
    child.once('close', (code) => resolve(code ?? Exit.interrupted));
    child.once('error', reject);
  }).finally(() => process.off('SIGINT', stop));
  if (typeof result === 'number') {
    process.stdout.write(Buffer.concat(printed));
    process.exitCode = result;
    return;
  }
  for (const stream of [child.stdout, child.stderr]) stream?.destroy();
  if (child.connected) child.disconnect();
  child.unref();
  if (json) return printJson(readRun({ workspace, id: result }).record);
  print(result);
  note(`It runs on in the background, and has no verdict yet.\nNext: moss attach ${result}`);
}
