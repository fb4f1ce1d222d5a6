// The lanes of one conversation. All state is in the run's log and the lanes' orders, so another process can resume it.
import { setTimeout as sleep } from 'node:timers/promises';
import { describeError, refuse } from '../../shared/error.ts';
import { didYouMean } from '../../shared/spelling.ts';
import { clipOutput } from '../conversation/output.ts';
import { entriesOf } from '../ledger/events.ts';
import { judged } from '../ledger/outcome.ts';
import type { Run } from '../ledger/run.ts';
import { enrolChild } from '../goal/child/setup.ts';
import { ancestorsOf } from '../goal/child/account.ts';
import { hasWorktree, removeWorktree, worktreeOf } from '../goal/child/worktree.ts';
import { runLane, type LaneResult, type LaneParent } from './lane.ts';
import { orderMembers, type Member } from './members.ts';
import { loadOrders, saveOrders } from './orders.ts';
import { findRole, type Role } from './roles.ts';
import { hasEndedWell, laneNamed, openLanes, rosterOf, type Lane } from './roster.ts';

const DEEPEST = 3;
const LONGEST_REPORT = 8000;
export const POLL_MS = 50;

export interface WaitOptions {
  signal: AbortSignal;
  /** Ends the wait early. */
  until?: () => boolean;
}

export class Team {
  readonly #host: LaneParent;
  readonly #run: Run;
  readonly #roles: Role[];
  readonly #running = new Map<string, { stop: AbortController; done: Promise<void> }>();
  /** Lanes that are being cancelled, and must not be started again. */
  readonly #cancelled = new Set<string>();
  readonly #stopListening: () => void;
  #isClosed = false;
  #isPaused = false;

  constructor(host: LaneParent, roles: Role[]) {
    this.#host = host;
    this.#run = host.conversation.run;
    this.#roles = roles;
    this.#stopListening = this.#run.listen(({ type }) => type === 'rewound' && this.#stopRewound());
  }

  get lanes(): Lane[] {
    return rosterOf(this.#run.entries);
  }

  get isPaused(): boolean {
    return this.#isPaused;
  }

  /** Starts all of the members, or throws and starts none. */
  create(members: Member[]): Lane[] {
    if (ancestorsOf(this.#run).length >= DEEPEST)
      refuse(`Lanes go at most ${DEEPEST} levels deep. Do this yourself.`);
    const ordered = orderMembers(members, this.lanes).map((member) => ({
      member,
      role: this.roleOf(member),
    }));
    for (const { member, role } of ordered) this.#enlist(member, role);
    this.resume();
    return members.map(({ name }) => this.find(name));
  }

  /** The member with its next task, and otherwise as it was. */
  reassigned({ name, task, accept, author, budget }: Member): Member {
    const { member } = loadOrders(this.#run.id, this.find(name).id);
    return {
      ...member,
      task,
      after: [],
      ...(budget && { budget }),
      ...(accept !== undefined && { accept, author }),
    };
  }

  roleOf({ role = 'full' }: Pick<Member, 'role'>): Role {
    return findRole(this.#roles, role);
  }

  find(name: string): Lane {
    const { lanes } = this;
    const lane = laneNamed(lanes, name);
    if (lane) return lane;
    const names = lanes.map((one) => one.name);
    refuse(`There is no lane "${name}".${didYouMean(name, names)}`);
  }

  resume(): void {
    this.#isPaused = false;
    this.#advance();
  }

  /** Until `resume`. When it resolves, no lane touches a file any more. */
  async pause(): Promise<void> {
    this.#isPaused = true;
    await this.#halt([...this.#running.keys()]);
  }

  /** Resolves when these lanes have ended; with no names, all. An abort ends the wait, and no lane. */
  async wait(names: string[] | undefined, { signal, until }: WaitOptions): Promise<Lane[]> {
    const ids = (names?.map((name) => this.find(name)) ?? openLanes(this.#run.entries)).map(({ id }) => id);
    this.resume();
    for (;;) {
      const lanes = this.lanes.filter(({ id }) => ids.includes(id));
      if (this.#isClosed || lanes.every(({ end }) => end) || until?.()) return lanes;
      await sleep(POLL_MS, undefined, { signal });
    }
  }

  /** With no names, all. Their worktrees stay. Returns the lanes that it stopped. */
  async cancel(names?: string[]): Promise<Lane[]> {
    const lanes = (names?.map((name) => this.find(name)) ?? this.lanes).filter(({ end }) => !end);
    for (const { id } of lanes) this.#cancelled.add(id);
    await this.#halt(lanes.map(({ id }) => id));
    const stopped = openLanes(this.#run.entries).filter(({ id }) => lanes.some((lane) => lane.id === id));
    for (const lane of stopped) {
      const worktree = this.#worktreeLeftBy(lane);
      const kept =
        worktree === undefined ? '' : ` Its files are in ${worktreeOf(this.#run.workspace, worktree)}.`;
      this.#end(lane, { state: 'cancelled', reason: `Nothing of it was merged.${kept}`, report: '' });
    }
    this.#advance();
    return stopped;
  }

  /** Pauses every lane, for another team of this run to resume. */
  async close(): Promise<void> {
    this.#isClosed = true;
    this.#stopListening();
    await this.pause();
  }

  /** Starts each unfinished lane whose dependencies have ended. */
  #advance(): void {
    if (this.#isClosed) return;
    const { lanes } = this;
    for (const lane of lanes) {
      if (lane.end || this.#running.has(lane.id) || this.#cancelled.has(lane.id)) continue;
      const earlier = lanes.filter(({ id }) => lane.after.includes(id));
      const failed = earlier.find((one) => one.end && !hasEndedWell(one));
      if (failed) {
        const reason = `It waited for ${failed.name}, which ended ${failed.end?.state}.`;
        this.#end(lane, { state: 'blocked', reason, report: '' });
        return this.#advance();
      }
      if (!this.#isPaused && earlier.every(hasEndedWell)) this.#launch(lane, earlier);
    }
  }

  async #halt(ids: string[]): Promise<void> {
    const running = ids.flatMap((id) => this.#running.get(id) ?? []);
    for (const { stop } of running) stop.abort();
    await Promise.all(running.map(({ done }) => done));
  }

  #stopRewound(): void {
    const open = new Set(openLanes(this.#run.entries).map(({ id }) => id));
    void this.#halt([...this.#running.keys()].filter((id) => !open.has(id)));
  }

  /** The id of a worktree that holds this lane's unmerged work. */
  #worktreeLeftBy({ id }: Lane): string | undefined {
    try {
      const { worktreeId } = loadOrders(this.#run.id, id);
      return hasWorktree(worktreeOf(this.#run.workspace, worktreeId)) ? worktreeId : undefined;
    } catch {
      return undefined;
    }
  }

  #enlist(member: Member, role: Role): void {
    const run = this.#run;
    const { name, task } = member;
    const count = entriesOf(run.entries, 'child_enrolled').filter(
      (one) => one.name.split('#')[0] === name,
    ).length;
    const childName = count === 0 ? name : `${name}#${count + 1}`;
    const childId = enrolChild(run, childName);
    const former = laneNamed(this.lanes, name);
    // After a conflict the old copy is out of date, and would only conflict again.
    const inherited = former && former.end?.state !== 'conflict' ? this.#worktreeLeftBy(former) : undefined;
    saveOrders(run.id, childId, { member, role, childName, worktreeId: inherited ?? childId });
    const after = (member.after ?? []).map((other) => this.find(other).id);
    run.append({ type: 'lane_assigned', childId, name, role: role.name, task, after });
  }

  #launch(lane: Lane, earlier: Lane[]): void {
    const stop = new AbortController();
    const former = laneNamed(
      this.lanes.filter(({ id }) => id < lane.id),
      lane.name,
    );
    const done = this.#work(lane, former ? [former, ...earlier] : earlier, stop.signal).finally(() => {
      this.#running.delete(lane.id);
      this.#advance();
    });
    this.#running.set(lane.id, { stop, done });
  }

  async #work(lane: Lane, earlier: Lane[], signal: AbortSignal): Promise<void> {
    try {
      const orders = loadOrders(this.#run.id, lane.id);
      const ending = await runLane(this.#host, orders, earlier, signal);
      if (!ending) return;
      this.#end(lane, ending);
      if (ending.isSpent) await removeWorktree(worktreeOf(this.#run.workspace, orders.worktreeId));
    } catch (error) {
      const isOpen = openLanes(this.#run.entries).some(({ id }) => id === lane.id);
      if (isOpen) this.#end(lane, { state: 'stopped', reason: describeError(error), report: '' });
    }
  }

  #end({ id, name }: Lane, { state, reason, report, hasMerged }: LaneResult): void {
    const run = this.#run;
    const clipped = clipOutput(report, run.dir, LONGEST_REPORT);
    run.append({ type: 'lane_ended', childId: id, name, state, reason, report: clipped });
    // An idle conversation has a verdict on record, which the merged files make out of date.
    if (hasMerged && run.record.status !== 'running')
      run.append({
        type: 'run_ended',
        ...judged('inconclusive', `The work of lane ${name} was merged after the last reply.`),
      });
  }
}
