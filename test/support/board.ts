import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Board } from '../../host/device/link/board.ts';
import { execJob } from '../../host/device/jobs/exec.ts';
import { startMeasurement } from '../../host/device/jobs/measure.ts';
import { newJobId, watchJob } from '../../host/device/jobs/jobs.ts';
import { localTransport } from '../../host/device/link/local.ts';
import { Agent } from '../../shared/wire.ts';
import { homeEnvironment } from './moss.ts';
import { processesWithHomeIn } from './processes.ts';
import { scratch } from './scratch.ts';
import { waitFor } from './wait.ts';

/**
 * The built agent as a board with a home of its own. It starts at the first call; close the board in an
 * `after`. Give the `home` of another to reach the same agent, or of a `newUser()` to reach their `local`.
 */
export function localBoard({ home = scratch(), env: variables = {}, ...options }: any = {}) {
  const folder: string = options.folder ?? join(home, '.moss-agent');
  const env = { ...homeEnvironment(home), ...variables };
  const transport = localTransport({ folder, env, agent: options.agent });
  const board = new Board('local', options.wrap?.(transport) ?? transport, options);
  return Object.assign(board, { home: home as string, folder, env });
}

/** Runs a command on a board, and gives how it ended with what it printed. */
export async function run(board, command, spec = {}, options = {}) {
  const printed: Record<string, Buffer[]> = { stdout: [], stderr: [] };
  const onEvents = (events) => {
    for (const { type, isStderr, data } of events) {
      if (type === 'output') printed[isStderr ? 'stderr' : 'stdout'].push(data);
    }
  };
  const end = await execJob(board, { command, ...spec }, { onEvents, ...options });
  return {
    ...end,
    stdout: Buffer.concat(printed.stdout).toString(),
    stderr: Buffer.concat(printed.stderr).toString(),
  };
}

/** Starts a measurement that awaits the workload's first sample, and returns its id. */
export async function startMeasuring(board, command, measurement = {}, spec = {}, options = {}) {
  const prepare = async () => ({ command, ...spec, measurement: { awaits: ['WORKLOAD'], ...measurement } });
  return (await startMeasurement(board, { id: newJobId(), holder: 'a test', prepare, ...options } as any)).id;
}

/** Follows a job to its end, and sorts what it recorded. */
export async function collect(board, id, options: any = {}) {
  const events: any[] = [];
  const onEvents = async (batch) => {
    events.push(...batch);
    await options.onEvents?.(batch);
  };
  const end = await watchJob(board, id, { ...options, onEvents });
  const of = (type) => events.filter((event) => event.type === type);
  const samples = of('samples').flatMap((event) => event.samples);
  return {
    end,
    events,
    of,
    text: Buffer.concat(of('output').map(({ data }) => data)).toString(),
    samples: (metric, source?) =>
      samples.filter((sample) => sample.metric === metric && (!source || sample.source === source)),
  };
}

export async function measure(board, command, measurement = {}, spec = {}) {
  return collect(board, await startMeasuring(board, command, measurement, spec));
}

export async function agentPid(board) {
  return (await board.call(Agent.Identify, {})).agent.pid;
}

export function untilGone(board) {
  return waitFor('the board to be empty', () => processesWithHomeIn(board.home).length === 0);
}

/** An agent answers before it exits, and may write its files until then. */
export async function shutDown(board) {
  await board.call(Agent.Shutdown, {}).finally(() => board.close());
  await untilGone(board);
}

/** The process id that a job wrote with `echo $$ > NAME` in the board's home. */
export function pidIn(board, name): Promise<number> {
  const path = join(board.home, name);
  return waitFor(`a pid in ${name}`, () => existsSync(path) && Number(readFileSync(path, 'utf8')));
}
