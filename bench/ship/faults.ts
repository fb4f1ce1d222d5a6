// One case: a rollout over a version that is serving, a fault at its moment, and a look at every board.
// What runs on a board is read from its processes, and only then held against what moss says.
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { messageOf } from '../../shared/error.ts';
import type { App } from '../../host/app/device/apps.ts';
import { entriesOf } from '../../host/ledger/events.ts';
import type { RunRecord } from '../../host/ledger/record.ts';
import { findRun } from '../../host/ledger/store.ts';
import { kill } from '../../test/support/processes.ts';
import { waitFor } from '../../test/support/wait.ts';
import { hasEnded } from '../faults/faults.ts';
import { type Command, type Process, processesOf } from '../faults/rig.ts';
import { moss } from '../speed/lab.ts';
import { run } from '../speed/timing.ts';
import { type Board, type Fleet, MODEL_BYTES, passVersion, startFleet } from './fleet.ts';
import { BOARDS, type Plan } from './plan.ts';

export interface Result {
  plan: Plan;
  /** The first is the one under the fault. Null where moss was killed. */
  codes: (number | null)[];
  problems: string[];
}

/** A board whose host has died then waits for 48 s, and not for two minutes. */
const IMPATIENT = { MOSS_SSH_TIMEOUT: '4s' };
const SETTLES_MS = 90_000;

const servicesOn = ({ home }: Board): Process[] =>
  processesOf(home).filter(({ command }) => command.startsWith('service-'));
const versionsOn = (board: Board): string[] =>
  servicesOn(board).flatMap(({ command }) => /^service-(\w+)/.exec(command)?.[1] ?? []);

/** Gives a test of whether the moment has come. The work is held there, where it can be. */
function arm({ user }: Fleet, board: Board, { moment }: Plan): () => boolean {
  const gate = join(board.home, 'gate');
  rmSync(gate, { recursive: true, force: true });
  mkdirSync(gate);
  if (moment === 'verdict')
    return () => {
      const { record, entries } = findRun(user.workspace);
      return (
        record.kind === 'ship' &&
        entriesOf(entries, 'measurement_judged').some(({ device }) => device === board.id)
      );
    };
  if (moment === 'upload')
    void board.cable
      .stallAfter('sentBytes', MODEL_BYTES / 2)
      .then(() => writeFileSync(join(gate, 'reached'), ''));
  else writeFileSync(join(gate, moment), '');
  return () => existsSync(join(gate, 'reached'));
}

/** Throws if it finds nothing to strike, so that no case passes for want of a fault. */
async function strike(board: Board, { fault, outageMs }: Plan, { child }: Command): Promise<void> {
  const agents = (): Process[] =>
    processesOf(board.home).filter(({ command }) => command.includes('.cjs serve'));
  const victims = fault === 'agent killed' ? agents : (): Process[] => servicesOn(board);
  if (fault === 'link cut') board.cable.unplug();
  else if (fault.startsWith('host')) child.kill(fault === 'host killed' ? 'SIGKILL' : 'SIGINT');
  else {
    // After a FAIL none runs for a moment, between the new release's stop and the old one's start.
    const found = await waitFor('a process to kill', () => {
      const all = victims();
      return all.length > 0 && all;
    });
    for (const { pid } of found) kill(pid);
  }
  writeFileSync(join(board.home, 'gate/released'), '');
  if (fault === 'link cut') await setTimeout(outageMs);
  board.cable.restore();
}

/** The version that each board runs, once none is on trial. No board is contacted before it serves again. */
async function settled({ user, boards }: Fleet): Promise<string[]> {
  const isServing = (): boolean => boards.every((board) => versionsOn(board).length === 1);
  let apps: App[] = [];
  async function isSettled(): Promise<boolean> {
    ({ apps } = (await user.json(['device', 'apps'])).value);
    const isDone =
      apps.filter(({ state, onTrial }) => state === 'running' && !onTrial).length === boards.length;
    return (isDone && isServing()) || setTimeout(1000, false);
  }
  try {
    await waitFor('one service on each board', isServing, SETTLES_MS);
    await waitFor('every trial to end', isSettled, SETTLES_MS);
  } catch (error) {
    throw new Error(
      `${messageOf(error)} Running: ${JSON.stringify(boards.map(versionsOn))}. ${JSON.stringify(apps)}`,
    );
  }
  return boards.flatMap(versionsOn);
}

function problemsIn(
  plan: Plan,
  record: RunRecord,
  entries: ReturnType<typeof findRun>['entries'],
  before: string[],
  now: string[],
): string[] {
  const passed = entriesOf(entries, 'measurement_judged').filter(({ verdict }) => verdict === 'pass');
  return now.flatMap((version, index) => {
    const [id, isNew] = [`b${index + 1}`, version === `v${plan.seed}`];
    const state = record.shipment?.boards[index]?.state ?? 'unknown';
    const wrongs = {
      'runs neither its old version nor the new': !isNew && version !== before[index],
      'kept a version that did not pass there': isNew && !passed.some(({ device }) => device === id),
      'kept a version that is slow there': isNew && plan.isSlow && index === plan.target,
      'went on without its canary': isNew && now[0] !== version,
      [`runs ${version}, and the record says ${state}`]:
        state !== 'unknown' && isNew !== (state === 'shipped'),
      'is not at the new version after a PASS': record.verdict === 'pass' && !isNew,
    };
    return Object.entries(wrongs).flatMap(([text, isSo]) => (isSo ? `${id} ${text}.` : []));
  });
}

async function play(fleet: Fleet, plan: Plan, { codes, problems }: Result): Promise<void> {
  const { user, boards } = fleet;
  const [board, before] = [boards[plan.target], boards.flatMap(versionsOn)];
  if (!board) throw new Error(`There is no board ${plan.target}.`);
  await passVersion(fleet, `v${plan.seed}`);
  if (plan.isSlow) writeFileSync(join(board.home, 'slow'), `v${plan.seed}`);
  const hasCome = arm(fleet, board, plan);
  const command = user.start(['ship', '--all'], { env: plan.fault === 'host killed' ? IMPATIENT : {} });
  await waitFor(`the moment "${plan.moment}"`, () => hasCome() || hasEnded(command), SETTLES_MS);
  if (!hasCome()) throw new Error(`The fault did not strike: moss had ended.\n${(await command.done).all}`);
  await strike(board, plan, command);
  codes.push((await command.done).code);
  async function look(): Promise<void> {
    const now = await settled(fleet);
    const { record, entries } = findRun(user.workspace);
    problems.push(...problemsIn(plan, record, entries, before, now));
  }
  if (plan.isLeftAlone) await look();
  const { next, runId } = findRun(user.workspace).record;
  if (next === `moss resume ${runId}`) codes.push((await user.moss(['resume', runId])).code);
  await look();
  const { verdict, reason } = findRun(user.workspace).record;
  const mayFail = plan.isSlow || plan.fault === 'service killed';
  if (verdict === 'pass' ? plan.isSlow : verdict !== 'fail' || !mayFail)
    problems.push(`It ended as ${verdict}: ${reason}`);
  const isKilledUnderTrial =
    plan.fault === 'service killed' && (plan.moment === 'start' || plan.moment === 'measure');
  if (isKilledUnderTrial && codes[0] === 0) problems.push('A service that died in its trial passed.');
  await run(user, moss('runs', 'verify'));
}

export async function servingFleet(): Promise<Fleet> {
  const fleet = await startFleet(BOARDS, { build: 'bash build.sh' });
  await passVersion(fleet, 'first');
  await run(fleet.user, moss('ship', '--all'));
  return fleet;
}

export async function runCase(fleet: Fleet, plan: Plan): Promise<Result> {
  const result: Result = { plan, codes: [], problems: [] };
  await play(fleet, plan, result).catch((error: unknown) => result.problems.push(messageOf(error)));
  if (result.problems.length > 0) result.problems.push((await fleet.user.moss(['task', 'timeline'])).all);
  return result;
}
