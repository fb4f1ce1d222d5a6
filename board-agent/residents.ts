// The agents that are running in one agent folder: usually one, and two for a while after an upgrade.
import { mkdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { agentFile } from '../shared/agent-folder.ts';
import { isRunning, markOf, namesIn, sendSignal, type ProcessMark } from './proc.ts';

/** Longer than an agent needs to stop its jobs. */
const EXIT_WAIT_MS = 20_000;
const KEPT_VERSIONS = 5;

type Resident = ProcessMark & { hash: string };

/** The file is empty and its name holds the facts, so it can be made even on a full disk. */
export function enrol(folder: string, hash: string): void {
  const { pid, startTicks, bootId } = markOf(process.pid);
  const path = join(folder, 'run', `agent.${hash}.${pid}.${startTicks}.${bootId}`);
  mkdirSync(join(folder, 'run'), { recursive: true, mode: 0o700 });
  writeFileSync(path, '');
  process.once('exit', () => rmSync(path, { force: true }));
}

/** The running agents. The files of dead ones are deleted. */
function residentsOf(folder: string): Resident[] {
  return namesIn(join(folder, 'run')).flatMap((name) => {
    const [kind, hash = '', pid, startTicks, bootId = ''] = name.split('.');
    if (kind !== 'agent') return [];
    const resident = { hash, pid: Number(pid), startTicks: Number(startTicks), bootId };
    if (isRunning(resident)) return [resident];
    rmSync(join(folder, 'run', name), { force: true });
    return [];
  });
}

export async function stopOtherAgents(folder: string): Promise<void> {
  const others = residentsOf(folder).filter(({ pid }) => pid !== process.pid);
  // The signals tell an agent to read who asked for the stop, to exit, and to wake if it is suspended.
  for (const signal of ['SIGUSR2', 'SIGTERM', 'SIGCONT'] as const)
    for (const { pid } of others) sendSignal(pid, signal);
  const deadline = performance.now() + EXIT_WAIT_MS;
  while (others.some(isRunning) && performance.now() < deadline) await setTimeout(20);
  for (const { pid } of others.filter(isRunning)) sendSignal(pid, 'SIGKILL');
  // Their jobs can be recovered only once they are gone.
  while (others.some(isRunning) && performance.now() < deadline + 2000) await setTimeout(20);
}

/** A few old versions stay, since each of a team's hosts may have its own. */
export function removeOldVersions(folder: string): void {
  const inUse = residentsOf(folder).map(({ hash }) => agentFile(folder, hash));
  const unused = namesIn(join(folder, 'agents'))
    .filter((name) => name.endsWith('.cjs'))
    .map((name) => join(folder, 'agents', name))
    .filter((path) => !inUse.includes(path))
    .map((path) => ({ path, changedMs: statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0 }))
    .toSorted((a, b) => b.changedMs - a.changedMs);
  for (const { path } of unused.slice(KEPT_VERSIONS)) rmSync(path, { force: true });
}
