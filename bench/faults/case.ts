// One case: prepare the work, start it, strike at its moment, and look. If that gave no verdict, do what a user
// would do next, and look again.
import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { namesIn } from '../../board-agent/proc.ts';
import { messageOf } from '../../shared/error.ts';
import { kill } from '../../test/support/processes.ts';
import { waitFor } from '../../test/support/wait.ts';
import { prepareCheck } from './check.ts';
import { prepareCopy } from './copy.ts';
import { prepareDeploy } from './deploy.ts';
import { cutPower, FAULTS, hasEnded, isLongStall } from './faults.ts';
import { Gate } from './gate.ts';
import { prepareGoal } from './goal.ts';
import { answerProblems, eventually, orphans, verdictOf } from './oracles.ts';
import type { Plan } from './plan.ts';
import { DEVICE, type Command, type Rig } from './rig.ts';
import { breakFirstUpload } from './uploads.ts';
import type { Answer, Setting, Work } from './work.ts';

const PREPARE = { deploy: prepareDeploy, check: prepareCheck, goal: prepareGoal, copy: prepareCopy };
/** A command that takes longer has hung. */
const LONGEST_MS = 90_000;

export interface Result {
  plan: Plan;
  /** The first is the one under the fault. */
  answers: Answer[];
  problems: string[];
}

export const workspaceOf = (rig: Rig): string => join(rig.host.disk, 'workspace');

/** A rig serves many cases, and only its agent's installation passes from one to the next. */
async function clear(rig: Rig): Promise<void> {
  for (const { pid, command } of rig.boardProcesses()) if (command.startsWith('service-')) kill(pid);
  await waitFor('the last case to end', () => orphans(rig).length === 0);
  const onBoard = (...names: string[]): string => rig.outside(join(rig.board.folder, ...names));
  const endedJobs = namesIn(onBoard('jobs'))
    .map((id) => onBoard('jobs', id))
    .filter((job) => existsSync(join(job, 'end.json')));
  const folders = ['apps', 'checks', 'uploads', 'kept'].map((name) => onBoard(name));
  for (const path of [...folders, ...endedJobs, rig.outside(workspaceOf(rig))])
    rmSync(path, { recursive: true, force: true, maxRetries: 3 });
  mkdirSync(rig.outside(workspaceOf(rig)));
  if (rig.agentPid()) return;
  const { code, stderr } = await rig.moss(['device', 'jobs', DEVICE]).done;
  if (code !== 0) throw new Error(`The agent did not start: ${stderr}`);
}

function settingFor(rig: Rig, plan: Plan): Setting {
  const [workspace, gate] = [workspaceOf(rig), new Gate(rig, plan)];
  function moss(args: string[], variables: Record<string, string> = {}): Command {
    // A silent link is then given up after 6 s, not 20.
    const isImpatient = isLongStall(plan) && !gate.isReached;
    const env = { ...variables, ...(isImpatient && { MOSS_SSH_TIMEOUT: '3s' }) };
    const command = rig.moss(args, { cwd: workspace, env });
    const timer = setTimeout(() => command.child.kill('SIGKILL'), LONGEST_MS);
    command.child.once('close', () => clearTimeout(timer));
    return command;
  }
  return { rig, plan, gate, workspace, moss };
}

async function underFault({ rig, plan, gate, workspace }: Setting, work: Work): Promise<Answer> {
  if (plan.moment === 'install') {
    await cutPower(rig);
    rmSync(rig.outside(join(rig.board.folder, 'agents')), { recursive: true });
  }
  if (plan.moment === 'resume') await breakFirstUpload(rig, work, workspace);
  // A link that is still held would skip the login, and pass for the link that a fault is to strike.
  await rig.moss(['device', 'links', '--close']).done;
  gate.arm();
  const command = work.start();
  await waitFor(`the moment "${plan.moment}"`, () => gate.isReached || hasEnded(command), LONGEST_MS);
  if (hasEnded(command)) {
    const { stdout, stderr } = await command.done;
    throw new Error(`The fault did not strike: moss had ended.\n${stderr}${stdout}`);
  }
  await FAULTS[plan.fault].strike({ rig, plan, command, release: () => gate.mark('released') });
  return command.done;
}

export async function runCase(rig: Rig, plan: Plan): Promise<Result> {
  const result: Result = { plan, answers: [], problems: [] };
  let work: Work | undefined;
  async function look({ inspect, keeps }: Work, answer: Answer, isVerdictOwed: boolean): Promise<void> {
    result.answers.push(answer);
    result.problems.push(...answerProblems(plan, answer, isVerdictOwed), ...(await inspect(answer)));
    // A check whose host was killed is still measuring, and may be collected meanwhile.
    if (answer.code !== null) result.problems.push(...(await eventually(() => orphans(rig, keeps))));
  }
  try {
    await clear(rig);
    const setting = settingFor(rig, plan);
    work = await PREPARE[plan.work](setting);
    const answer = await underFault(setting, work);
    await look(work, answer, work.mustSurvive || FAULTS[plan.fault].isHarmless === true);
    if (!verdictOf(answer.code)) await look(work, await work.recover(answer).done, true);
  } catch (error) {
    result.problems.push(messageOf(error));
  } finally {
    await work?.close?.();
  }
  return result;
}
