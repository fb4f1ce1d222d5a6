// The faults. Each throws if it finds nothing to strike, so that no case passes for want of a fault.
import { appendFileSync, readdirSync, rmSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { hasCode } from '../../shared/error.ts';
import { isAlive, kill } from '../../test/support/processes.ts';
import { waitFor } from '../../test/support/wait.ts';
import type { FaultName, Plan } from './plan.ts';
import type { Command, Rig } from './rig.ts';
import { basisOn, openFilesOn, partsOn, zeroEnd } from './uploads.ts';

export interface Target {
  rig: Rig;
  plan: Plan;
  command: Command;
  /** Lets the work go on from the moment at which it was held. */
  release: () => void;
}

interface Fault {
  /** Resolves when the fault is over. */
  strike(target: Target): Promise<void>;
  /** An answer that is no verdict must say one of these. */
  cause: RegExp;
  /** Any work must give its verdict all the same. */
  isHarmless?: boolean;
}

const LINK = /link|reach|connection|answer/i;
const DISK = /disk is full|no space left|no room|free at/i;

function ensure(isSo: unknown, otherwise: string): asserts isSo {
  if (!isSo) throw new Error(`The fault did not strike: ${otherwise}.`);
}

const outage = (plan: Plan): Promise<void> => setTimeout(plan.draw('outage', 0, 1500));

export const hasEnded = ({ child }: Command): boolean => child.exitCode !== null || child.signalCode !== null;

/** Half of the stalls last until the host has given the link up. */
export const isLongStall = (plan: Plan): boolean => plan.fault === 'link stalled' && plan.toss('long');

async function cutLink({ rig, plan, release }: Target): Promise<void> {
  const { cable } = rig.board;
  ensure(cable.isInUse(), 'no link was open');
  cable.unplug();
  release();
  await outage(plan);
  cable.restore();
}

async function stallLink({ rig, plan, command, release }: Target): Promise<void> {
  const { cable } = rig.board;
  const { connections } = cable;
  ensure(cable.isInUse(), 'no link was open');
  cable.stall();
  release();
  if (!isLongStall(plan)) await outage(plan);
  else await waitFor('the host to give up', () => cable.connections > connections || hasEnded(command));
  cable.restore();
}

async function killHost({ rig, plan, command, release }: Target): Promise<void> {
  command.child.kill('SIGKILL');
  ensure((await command.done).code === null, 'moss had exited');
  rig.board.cable.restore();
  release();
  await outage(plan);
}

async function killAgent({ rig, release }: Target): Promise<void> {
  const pid = rig.agentPid();
  ensure(pid, 'no agent was running');
  kill(pid);
  await waitFor('the agent to die', () => !isAlive(pid));
  rig.board.cable.restore();
  release();
}

/** All are frozen first, so that none sees another die. */
export async function cutPower(rig: Rig): Promise<void> {
  await waitFor('the board to halt', () => {
    const running = rig.boardProcesses();
    for (const signal of ['SIGSTOP', 'SIGKILL'] as const) for (const { pid } of running) kill(pid, signal);
    return running.length === 0;
  });
}

/** What had not reached the card: the end of the records of each job that was running. */
function loseUnsynced(rig: Rig, plan: Plan): void {
  const folder = rig.outside(rig.board.folder);
  const names = readdirSync(folder, { recursive: true, encoding: 'utf8' });
  for (const name of names.filter((one) => /^jobs\/.*\.spool$/.test(one))) {
    if (names.includes(join(name, '../end.json'))) continue;
    const path = join(folder, name);
    truncateSync(path, Math.max(0, statSync(path).size - plan.draw('unsynced', 0, 600)));
  }
}

/** An orderly shutdown sends SIGTERM to everything, in no useful order, and the link stays up meanwhile. */
async function reboot({ rig, plan, release }: Target): Promise<void> {
  const { cable } = rig.board;
  const running = rig.boardProcesses();
  ensure(running.length > 0 || cable.isInUse(), 'the board was idle');
  const isOrderly = plan.toss('orderly');
  if (isOrderly) {
    for (const { pid } of running.toReversed()) kill(pid, 'SIGTERM');
    await setTimeout(plan.draw('shutdown', 100, 1000));
  }
  cable.unplug();
  await cutPower(rig);
  if (!isOrderly) loseUnsynced(rig, plan);
  if (!isOrderly) for (const part of partsOn(rig)) zeroEnd(part, plan.draw('unwritten', 0, 100_000));
  rig.changeBootId();
  release();
  await outage(plan);
  cable.restore();
}

/** The disk stays full until moss has answered. */
async function fillDisk({ rig, command, release }: Target, disk: string): Promise<void> {
  const ballast = rig.outside(join(disk, 'ballast'));
  const piece = Buffer.alloc(2 ** 20);
  try {
    for (let count = 0; count < 64; count++) appendFileSync(ballast, piece);
    ensure(false, 'the disk is not a small one');
  } catch (error) {
    if (!hasCode(error, 'ENOSPC')) throw error;
    rig.board.cable.restore();
    release();
    await command.done;
  } finally {
    rmSync(ballast, { force: true });
  }
}

/** For a file that an upload is building on. */
function spoiling(find: (rig: Rig) => string | undefined, spoil: (path: string) => void): Fault {
  async function strike({ rig }: Target): Promise<void> {
    spoil(await waitFor('the upload to use the file', () => find(rig)));
    rig.board.cable.restore();
  }
  return { strike, cause: /$^/, isHarmless: true };
}

export const FAULTS: Record<FaultName, Fault> = {
  'link cut': { strike: cutLink, cause: LINK },
  'link stalled': { strike: stallLink, cause: LINK },
  'host killed': { strike: killHost, cause: /^/ },
  'agent killed': { strike: killAgent, cause: /agent died|link/i },
  'board rebooted': { strike: reboot, cause: new RegExp(`reboot|${LINK.source}`, 'i') },
  'board disk full': { strike: (target) => fillDisk(target, target.rig.board.folder), cause: DISK },
  'host disk full': { strike: (target) => fillDisk(target, target.rig.host.disk), cause: DISK },
  'basis damaged': spoiling(basisOn, (path) => zeroEnd(path, 200_000)),
  'basis pruned': spoiling(basisOn, rmSync),
  'part deleted': spoiling((rig) => partsOn(rig).find((part) => openFilesOn(rig).includes(part)), rmSync),
  // The model breaks the reply that it was holding: see provider.ts.
  'provider error': { strike: async ({ release }) => release(), cause: /127\.0\.0\.1|provider|model/i },
};
