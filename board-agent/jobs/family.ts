// Everything that one command started, wherever it went. A process belongs if it is in the command's session,
// carries its token in the environment, writes to its pipes, descends from a member, or was once seen to.
import { readlinkSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { allPids, HAS_PROC, readText, sendSignal, statOf, type ProcessStat } from '../proc.ts';
import { watchLoops } from './endless-loops.ts';
import { bearsMark } from './owner.ts';

export const TOKEN_VARIABLE = 'MOSS_JOB';

/** `ros2 launch` takes up to 10 s to bring its nodes down. */
export const DEFAULT_GRACE_MS = 12_000;
const KILL_WAIT_MS = 2000;

/** Enough to find the family again, also for another agent. */
export interface Lineage {
  pid: number;
  startTicks: number;
  token: string;
  /** What /proc shows for a descriptor of each of its output pipes. */
  pipes: string[];
  /** A process that bears one of these marks belongs too. */
  owners?: string[];
}

/** Each process as `name (pid)`. */
export interface Sweep {
  killed: string[];
  survivors: string[];
}

type Member = Pick<
  ProcessStat,
  'pid' | 'name' | 'parent' | 'group' | 'ignoresInterrupt' | 'handlesInterrupt'
>;

export function descriptorTarget(pid: number, fd: number): string {
  try {
    return readlinkSync(`/proc/${pid}/fd/${fd}`);
  } catch {
    return '';
  }
}

export class Family {
  readonly #lineage: Lineage;
  /** Start times by process id. */
  #known = new Map<number, number>();
  #strangers: Set<number>;

  /** `earlier` are processes that were there before the command, which spares the first quick look reading them. */
  constructor(lineage: Lineage, earlier: number[] = []) {
    this.#lineage = lineage;
    this.#strangers = new Set(earlier);
  }

  /** The members at the last look, which costs nothing. */
  get lastSeen(): number[] {
    return [...this.#known.keys()];
  }

  /** A quick look passes over processes that were strangers last time, which is nearly all of them. */
  members(look: 'quick' | 'thorough'): ProcessStat[] {
    const { pid: leader, startTicks } = this.#lineage;
    const pids = allPids();
    const stats = pids
      .filter((pid) => pid !== process.pid && (look === 'thorough' || !this.#strangers.has(pid)))
      .flatMap((pid) => statOf(pid) ?? [])
      .filter((stat) => !stat.isDead && stat.startTicks >= startTicks);
    const isIdReused = (statOf(leader)?.startTicks ?? startTicks) !== startTicks;
    const members = stats.filter((stat) => (stat.session === leader && !isIdReused) || this.#isMarked(stat));
    for (const { pid } of members) {
      members.push(...stats.filter((stat) => stat.parent === pid && !members.includes(stat)));
    }
    this.#known = new Map(members.map((member) => [member.pid, member.startTicks]));
    this.#strangers = new Set(pids.filter((pid) => !this.#known.has(pid)));
    return members;
  }

  /** SIGINT, as a terminal's Ctrl+C sends it: SIGTERM would make `ros2 launch` orphan its nodes. */
  async stop(graceMs: number): Promise<Sweep> {
    let left = this.#left();
    const [goingRound, terminateDeaf] = [watchLoops(left), this.#terminateDeaf(left)];
    this.#send(left, 'SIGINT');
    left = await this.#outwait(left, graceMs, (members) => {
      for (const pid of goingRound(members)) sendSignal(pid, 'SIGINT');
      terminateDeaf(members);
    });
    const killed = left.map(describe);
    left = await this.#outwait(left, KILL_WAIT_MS, (members) => this.#send(members, 'SIGKILL'));
    return { killed, survivors: left.map(describe) };
  }

  /**
   * A script's `cmd &` ignores SIGINT. Once only such are left, waiting out the grace period is no use. But one that
   * took the signal, and ignores the next so as to tidy up in peace, gets its time.
   */
  #terminateDeaf(before: Member[]): (members: Member[]) => void {
    const listeners = before.filter((member) => member.handlesInterrupt && !member.ignoresInterrupt);
    const [heard, told] = [new Set(listeners.map(({ pid }) => pid)), new Set<number>()];
    return (members) => {
      if (!members.every(({ pid, ignoresInterrupt }) => ignoresInterrupt && !heard.has(pid))) return;
      for (const { pid } of members) {
        if (!told.has(pid)) sendSignal(pid, 'SIGTERM');
        told.add(pid);
      }
    };
  }

  async #outwait(members: Member[], limitMs: number, each: (left: Member[]) => void): Promise<Member[]> {
    const startMs = performance.now();
    let left = members;
    for (let waitedMs = 0; left.length > 0 && waitedMs < limitMs; waitedMs = performance.now() - startMs) {
      each(left);
      await setTimeout(Math.min(10 + waitedMs / 4, 200));
      left = this.#left();
    }
    return left;
  }

  #left(): Member[] {
    const { pid } = this.#lineage;
    if (!HAS_PROC) {
      return sendSignal(-pid, 0)
        ? [{ pid, name: 'group', parent: 0, group: pid, ignoresInterrupt: false, handlesInterrupt: false }]
        : [];
    }
    const members = this.members('thorough');
    // A process that forks and exits during one look is missed, and so is its child.
    return members.length > 0 ? members : this.members('quick');
  }

  /** To the group as a whole, so that a process forked this instant gets it too; and once only to each. */
  #send(members: Member[], signal: NodeJS.Signals): void {
    const { pid: leader } = this.#lineage;
    const targets = new Set(members.map(({ pid, group }) => (group === leader ? -leader : pid)));
    for (const target of targets) sendSignal(target, signal);
  }

  #isMarked({ pid, startTicks }: ProcessStat): boolean {
    const { token, pipes, owners = [] } = this.#lineage;
    return (
      this.#known.get(pid) === startTicks ||
      readText(`/proc/${pid}/environ`).includes(`${TOKEN_VARIABLE}=${token}\0`) ||
      bearsMark(pid, owners) ||
      [1, 2].some((fd) => pipes.includes(descriptorTarget(pid, fd)))
    );
  }
}

function describe({ name, pid }: Member): string {
  return `${name} (${pid})`;
}

export function mergeSweeps(sweeps: Sweep[]): Sweep {
  return {
    killed: sweeps.flatMap(({ killed }) => killed),
    survivors: sweeps.flatMap(({ survivors }) => survivors),
  };
}
