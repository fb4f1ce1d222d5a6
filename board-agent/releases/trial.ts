// A release's start and health commands, run as jobs.
import { mkdirSync } from 'node:fs';
import { basename } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { formatDuration } from '../../shared/duration.ts';
import type { JobSpec } from '../../shared/generated/moss/board/v1/JobSpec.ts';
import type { End } from '../jobs/end.ts';
import { DEFAULT_GRACE_MS, Family } from '../jobs/family.ts';
import { outwait } from '../jobs/outwait.ts';
import type { JobTable } from '../jobs/table.ts';
import { HAS_PROC } from '../proc.ts';
import { dataPath } from '../services/place.ts';
import type { Release, Started } from './app.ts';

/** For how long a start command that stays in the foreground must not fail: alone, and beside a health command. */
const SETTLE_MS = { alone: 3000, withHealth: 1000 };
const RETRY_MS = 500;
/** The last attempt gets this long, however little of the time is left. */
const LEAST_ATTEMPT_MS = 1000;

export interface Failure {
  reason: string;
  output: string;
}

function hasFailed(end: End): boolean {
  return end.kind !== 'EXITED' || end.exitCode !== 0;
}

function howItEnded(end: End): string {
  if (end.kind === 'TIMED_OUT') return 'did not end in time';
  if (end.kind !== 'EXITED') return `ended (${end.reason.replace(/\.$/, '')})`;
  return end.signal ? `was killed by ${end.signal}` : `exited with status ${end.exitCode}`;
}

const lineOf = ({ failedLine }: End): string => failedLine && ` ${failedLine}`;

/** The deadline cuts a slow command's last attempt short, and then only the one before says why it fails. */
function lastAttempts(last: End, earlier: End | undefined): string {
  const told = last.kind === 'TIMED_OUT' && earlier ? earlier : last;
  const cutShort = told === last ? '' : `${howItEnded(last)}, and the one before `;
  return `the last attempt ${cutShort}${howItEnded(told)}.${lineOf(told)}`;
}

/** Runs one app's commands. */
export class Runner {
  readonly #jobs: JobTable;
  readonly #home: string;
  readonly #app: string;
  readonly baseEnv: Record<string, string>;

  constructor(jobs: JobTable, home: string, baseEnv: Record<string, string>) {
    this.#jobs = jobs;
    this.#home = home;
    this.#app = basename(home);
    this.baseEnv = baseEnv;
  }

  start(command: string, cwd: string): Started {
    return { command, jobId: this.#run('start', { command, cwd, keepBackground: true }), tokens: [] };
  }

  /** To be stored, since the job's own record is pruned long before what it put in the background ends. */
  withTokens(started: Started): Started {
    const tokens = this.#jobs.store.lineages(started.jobId).map((lineage) => lineage.token);
    return { ...started, tokens: [...new Set([...started.tokens, ...tokens])] };
  }

  async isRunning({ jobId }: Started): Promise<boolean> {
    const { store } = this.#jobs;
    return store.has(jobId) && (await this.#jobs.endOf(store.header(jobId))) === undefined;
  }

  /** Whether the command is running, or anything that it put in the background. */
  async isAlive(started: Started): Promise<boolean> {
    if (await this.isRunning(started)) return true;
    return this.#familiesOf(started).some((family) => family.members('thorough').length > 0);
  }

  /** Stops the command, and what it put in the background. */
  async stop(started: Started): Promise<void> {
    if (await this.isRunning(started)) await this.#jobs.stop(started.jobId);
    for (const family of this.#familiesOf(started)) await family.stop(DEFAULT_GRACE_MS);
  }

  /** Stops the app's last start command unless it is `kept`. An agent that died in a trial left no note of it. */
  async stopUnproven(kept: Started | null): Promise<void> {
    const last = this.#jobs.store.headers().findLast(({ label }) => label === `start ${this.#app}`);
    if (last && last.id !== kept?.jobId)
      await this.stop({ command: last.command, jobId: last.id, tokens: [] });
  }

  /** Why the release must be rolled back, or nothing if it is healthy. */
  async prove(release: Release, cwd: string, started: Started | undefined): Promise<Failure | undefined> {
    const { health, healthTimeoutMs } = release;
    if (started)
      await outwait(this.#jobs.ended(started.jobId), health ? SETTLE_MS.withHealth : SETTLE_MS.alone);
    const deadline = performance.now() + healthTimeoutMs;
    let earlier: End | undefined;
    for (;;) {
      const crash = await this.#crashOf(started);
      if (crash || !health) return crash;
      const timeoutMs = Math.max(LEAST_ATTEMPT_MS, deadline - performance.now());
      const id = this.#run('health', { command: health, cwd, timeoutMs, graceMs: RETRY_MS });
      const end = await this.#jobs.ended(id);
      if (!hasFailed(end)) return this.#crashOf(started);
      if (performance.now() >= deadline) {
        const reason = `its health command did not pass within ${formatDuration(healthTimeoutMs)}; ${lastAttempts(end, earlier)}`;
        return (await this.#crashOf(started)) ?? { reason, output: await this.#jobs.tail(id) };
      }
      earlier = end;
      await setTimeout(Math.min(RETRY_MS, deadline - performance.now()));
    }
  }

  /** By their token only: weeks later, the process id may belong to another program. */
  #familiesOf(started: Started): Family[] {
    const { tokens } = this.withTokens(started);
    return HAS_PROC ? tokens.map((token) => new Family({ pid: NaN, startTicks: 0, token, pipes: [] })) : [];
  }

  async #crashOf(started: Started | undefined): Promise<Failure | undefined> {
    const end = started && (await this.#jobs.endOf(this.#jobs.store.header(started.jobId)));
    if (!end || !hasFailed(end)) return undefined;
    return {
      reason: `its start command ${howItEnded(end)}.${lineOf(end)}`,
      output: await this.#jobs.tail(started.jobId),
    };
  }

  #run(role: 'start' | 'health', spec: JobSpec): string {
    const env = { MOSS_DATA_DIR: dataPath(this.#home) };
    mkdirSync(env.MOSS_DATA_DIR, { recursive: true });
    return this.#jobs.start({
      ...spec,
      env,
      strict: true,
      baseEnv: this.baseEnv,
      label: `${role} ${this.#app}`,
    }).id;
  }
}
