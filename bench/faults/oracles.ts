// What must hold after any fault. Each oracle gives a sentence for each thing that is wrong.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { FILES, type Measurement } from '../../host/check/evidence/evidence.ts';
import type { SampleColumn } from '../../host/check/judge/series/series.ts';
import { verifyRun } from '../../host/app/runs/verify.ts';
import { entriesOf } from '../../host/ledger/events.ts';
import type { Verdict } from '../../host/ledger/record.ts';
import { storedRuns } from '../../host/ledger/store.ts';
import { Exit } from '../../shared/error.ts';
import { FAULTS } from './faults.ts';
import type { Plan } from './plan.ts';
import { processesOf, type Rig } from './rig.ts';
import type { Answer } from './work.ts';

/** A workload's grace, and some. */
const SETTLE_MS = 20_000;
const NO_VERDICT: (number | null)[] = [Exit.unproven, Exit.device, Exit.provider];
const RESIDENTS = /\.cjs serve |moss-guard /;

export function verdictOf(code: number | null): 'pass' | 'fail' | undefined {
  return code === Exit.ok ? 'pass' : code === Exit.failed ? 'fail' : undefined;
}

/** For what the board puts right by itself, in its own time. */
export async function eventually(look: () => string[], settleMs = SETTLE_MS): Promise<string[]> {
  const deadline = performance.now() + settleMs;
  for (;;) {
    const problems = look();
    if (problems.length === 0 || performance.now() > deadline) return problems;
    await setTimeout(100);
  }
}

/** The right verdict; or, where one is not owed, an exit code that proves nothing and a message with the cause. */
export function answerProblems(
  plan: Plan,
  { code, stdout, stderr }: Answer,
  isVerdictOwed: boolean,
): string[] {
  const said = stdout + stderr;
  if (/MOSS_DEBUG|^\s+at .*:\d+:\d+/m.test(said)) return ['moss met an error that it did not expect.'];
  const verdict = verdictOf(code);
  if (verdict) return verdict === plan.truth ? [] : [`A false ${verdict.toUpperCase()}.`];
  if (isVerdictOwed) return [`No verdict (exit ${code}), where one was owed.`];
  if (code === null && plan.fault === 'host killed') return [];
  if (!NO_VERDICT.includes(code)) return [`Exit ${code} does not say "not proven".`];
  const lastWords = stdout + stderr.trimEnd().split('\n').slice(-4).join('\n');
  return FAULTS[plan.fault].cause.test(lastWords) ? [] : ['The message does not name the cause.'];
}

/** Every log reads, each run that has ended verifies, and the newest says what the exit code said. */
export async function ledgerProblems(workspace: string, code: number | null): Promise<string[]> {
  const problems: string[] = [];
  const runs = [...storedRuns(workspace, {}, (error) => problems.push(error.message))];
  for (const { id, record } of runs) {
    if (record.endedAt !== null) problems.push(...(await verifyRun(workspace, id)).problems);
  }
  const recorded = runs[0]?.record.verdict ?? 'inconclusive';
  if (recorded !== (verdictOf(code) ?? 'inconclusive'))
    problems.push(`The log says ${recorded}, for exit ${code}.`);
  return problems;
}

export type Stored = Measurement & { folder: string; verdict: Verdict; columns: SampleColumn[] };

/** Oldest first, and as they are on disk: the product's own reader might sort or merge samples. */
export function storedMeasurements(workspace: string): Stored[] {
  return [...storedRuns(workspace)].toReversed().flatMap(({ dir, entries }) =>
    entriesOf(entries, 'measurement_judged').map(({ folder: name, verdict }) => {
      const folder = join(dir, name);
      const lines = readFileSync(join(folder, FILES.samples), 'utf8').split('\n').filter(Boolean);
      const measurement: Measurement = JSON.parse(readFileSync(join(folder, FILES.measurement), 'utf8'));
      return {
        ...measurement,
        folder,
        verdict,
        columns: lines.map((line): SampleColumn => JSON.parse(line)),
      };
    }),
  );
}

/** The workloads print `n=1`, `n=2` and so on, and the board never reads a sensor twice at one time. */
export function sampleProblems(columns: SampleColumn[], leastFrames: number): string[] {
  const frames = columns.filter(({ metric }) => metric === 'n').flatMap(({ values }) => values);
  const wrong = frames.findIndex((number, index) => number !== index + 1);
  const readings = columns.filter(({ metric }) => metric === 'mem').flatMap(({ timesMs }) => timesMs);
  return [
    ...(wrong >= 0 ? [`Sample ${wrong + 1} is of frame ${frames[wrong]}.`] : []),
    ...(frames.length < leastFrames ? [`Only ${frames.length} of ${leastFrames} frames were stored.`] : []),
    ...(new Set(readings).size < readings.length ? ["One of the board's readings was stored twice."] : []),
  ];
}

export function orphans(rig: Rig, keeps?: RegExp): string[] {
  const onBoard = rig.boardProcesses().filter(({ command }) => !keeps?.test(command));
  const agents = onBoard.filter(({ command }) => command.includes('.cjs serve ')).slice(1);
  const strays = [...onBoard.filter(({ command }) => !RESIDENTS.test(command)), ...agents];
  // One process is meant to hold the host's links.
  const onHost = processesOf(rig.host.home);
  const holder = onHost.find(({ command }) => command.endsWith('device links --serve'));
  return [...strays, ...onHost.filter((each) => each !== holder)].map(
    ({ command }) => `Left running: ${command}`,
  );
}
