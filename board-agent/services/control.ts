// The agent's side of a supervisor: reaching it, holding it for a change, and bringing it back.
import { basename } from 'node:path';
import { readFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { shortHash } from '../../shared/agent-folder.ts';
import { Exit, messageOf, MossError } from '../../shared/error.ts';
import { DEFAULT_GRACE_MS } from '../jobs/family.ts';
import { dial } from '../launch.ts';
import { takeLock } from '../lock.ts';
import { BOOT_ID, isRunning } from '../proc.ts';
import { readApp, wantedTree } from '../releases/app.ts';
import { arrange, disarrange, startSupervisor } from './boot.ts';
import { isLocal } from './definition.ts';
import { Peer } from './peer.ts';
import { appHomes, familyOf, socketOf } from './place.ts';
import { readReport } from './report.ts';
import { bootCommand } from './unit.ts';

const START_MS = 60_000;
/** A supervisor that was just leaving makes one start come to nothing. The waits double from here. */
const FIRST_RETRY_MS = 2000;

/** Nothing if none is running. */
export async function callSupervisor(home: string): Promise<Peer | undefined> {
  const socket = await dial(socketOf(home));
  return socket && new Peer(socket, 'agent');
}

async function reachSupervisor(home: string): Promise<Peer> {
  const startMs = performance.now();
  for (let dueMs = 0; performance.now() - startMs < START_MS; await setTimeout(20)) {
    const peer = await callSupervisor(home);
    if (peer) return peer;
    if (performance.now() - startMs < dueMs) continue;
    await startSupervisor(home);
    dueMs = Math.max(FIRST_RETRY_MS, 2 * (performance.now() - startMs));
  }
  throw new MossError(Exit.device, `The supervisor of ${basename(home)} did not start.`, {
    next: `To see why, run on the board: ${bootCommand(home)} moss`,
  });
}

/** While it lasts, the app's service is stopped. However it ends, the supervisor then runs what app.json names. */
export interface Hold {
  peer: Peer;
  /** Gives why the app's service did not come up, if that was awaited and it did not. */
  release(awaitsUp: boolean): Promise<string>;
}

/** A supervisor of another version is replaced, and so is one that systemd should be running. */
async function seize(home: string, baseEnv: Record<string, string>, by: string): Promise<Peer> {
  const hash = shortHash(readFileSync(__filename));
  for (let tries = 1; ; tries++) {
    const peer = await reachSupervisor(home);
    try {
      const found = await peer.call('hold', { baseEnv });
      if (tries > 1 || (found.hash === hash && found.by === by)) return peer;
      await peer.call('retire', null);
      await peer.closed;
    } catch (error) {
      peer.close();
      if (tries === 3) throw error;
    }
  }
}

/** The board is first set up to start the service at boot. */
export async function holdService(home: string, baseEnv: Record<string, string>): Promise<Hold> {
  const unlock = await takeLock(`hold ${home}`);
  let peer: Peer;
  try {
    const by = (await arrange(home, isLocal(baseEnv))).by;
    const greeted = await takeLock(`greet ${home}`);
    peer = await seize(home, baseEnv, by).finally(greeted);
  } catch (error) {
    unlock();
    throw error;
  }
  async function release(awaitsUp: boolean): Promise<string> {
    const isHeard = await peer.call('resume', null).then(
      () => true,
      () => false,
    );
    peer.close();
    const state = readApp(home);
    if (!state.service) await disarrange(home);
    return wantedTree(state) && (awaitsUp || !isHeard) ? bringUp(home) : '';
  }
  return { peer, release: (awaitsUp) => release(awaitsUp).catch(messageOf).finally(unlock) };
}

/** Starts the supervisor if need be. Gives why the service did not come up, or ''. */
async function bringUp(home: string): Promise<string> {
  const peer = await reachSupervisor(home);
  const { failure } = await peer.call('awaitUp', null).finally(() => peer.close());
  return failure;
}

/** Whether it should be running: it has neither failed nor been stopped by anybody since the boot. */
function isDue(home: string): boolean {
  if (!wantedTree(readApp(home))) return false;
  const report = readReport(home);
  if (report?.supervisor.bootId !== BOOT_ID || isRunning(report.supervisor)) return true;
  return report.state !== 'FAILED' && !report.isDismissed;
}

/** Gives why a service that should be running did not come up, or ''. */
export async function awaitService(home: string): Promise<string> {
  return isDue(home) ? bringUp(home).catch(messageOf) : '';
}

/** For a board that starts nothing at boot, and a supervisor that was killed with all that would bring it back. */
export async function reviveServices(agentFolder: string): Promise<void> {
  async function revive(home: string): Promise<void> {
    if (isDue(home)) (await reachSupervisor(home)).close();
  }
  // One app's damaged record is its own affair, and shows in its status.
  await Promise.allSettled(appHomes(agentFolder).map(revive));
}

/** For a service that app.json no longer wants. Resolves when its supervisor has gone, and all that it started. */
export async function stopService(home: string): Promise<void> {
  const peer = await callSupervisor(home);
  // One that leaves meanwhile has done what was wanted.
  const stopping = peer?.call('hold', { baseEnv: {} }).then(() => peer.call('retire', null));
  await stopping?.catch(() => peer?.close());
  await peer?.closed;
  await familyOf(home).stop(DEFAULT_GRACE_MS);
}
