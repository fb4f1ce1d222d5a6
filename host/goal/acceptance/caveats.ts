// What a reader should know about a pass, though it does not undo it.
import { changesIn } from '../../conversation/checkpoint/checkpoints.ts';
import { changesNothing } from '../../conversation/deeds.ts';
import { standing } from '../../conversation/history.ts';
import { entriesOf, lastEntry, type Entry } from '../../ledger/events.ts';
import type { Gate } from '../../ledger/record.ts';
import type { Run } from '../../ledger/run.ts';
import { storedRuns } from '../../ledger/store.ts';
import { quoted } from '../../policy/decision.ts';
import { analyzeShell } from '../../policy/shell/analyze.ts';
import { BOARD_HOME } from '../../policy/shell/step.ts';
import { displayPath } from '../../tools/files/path.ts';
import { type Deed, describeDeed, type Work } from '../reviewer/work.ts';
import { nameSome } from '../seals/describe.ts';
import { modelsScripts } from '../seals/products.ts';
import type { Terms } from '../terms.ts';

const RUNS_LOOKED_BACK = 20;

function changedNothing(workspace: string, entries: readonly Entry[]): boolean {
  try {
    return changesIn(workspace, entries)?.size === 0;
  } catch {
    // The checkpoints are gone, so nobody can tell.
    return false;
  }
}

/** The measurements that failed or passed, each named by its build, board and criteria. */
function measurementsIn(entries: readonly Entry[], verdict: 'pass' | 'fail'): string[] {
  return entriesOf(entries, 'measurement_judged')
    .filter((entry) => entry.verdict === verdict && entry.digest !== null)
    .map(({ digest, device, criteria }) => [digest, device, ...criteria.map((row) => row.criterion)].join());
}

/** Whether the model repeated a piece of evidence on unchanged files until it passed. */
function wasRecordedAgain(entries: readonly Entry[]): boolean {
  const all = entriesOf(entries, 'evidence_recorded');
  return all.some(({ metric, verdict, after }) => {
    const latest = all.findLast((one) => one.metric === metric);
    return verdict === 'fail' && after !== undefined && latest?.before === after;
  });
}

function earlierFailure(run: Run, { goal, seals }: Terms, build: string | undefined): string | undefined {
  const round = goal.check && lastEntry(run.entries, 'round_started');
  const passed = round ? measurementsIn(run.entries.slice(run.entries.indexOf(round)), 'pass') : [];
  const failedIn = (entries: readonly Entry[], command: string | null): boolean =>
    measurementsIn(entries, 'fail').some((failed) => passed.includes(failed)) ||
    (command === goal.accept &&
      entriesOf(entries, 'attempt_judged').some(
        (one) => one.verdict === 'fail' && build && one.build === build,
      ));

  // An acceptance that leaves files behind changes the digest, though the model changed nothing.
  const last = lastEntry(run.entries, 'attempt_judged');
  const since =
    last?.verdict === 'fail' && last.build ? run.entries.slice(run.entries.indexOf(last)) : undefined;
  const isRetry =
    since && !since.some(({ type }) => type === 'run_resumed') && changedNothing(seals.workspace, since);
  if (isRetry || wasRecordedAgain(run.entries) || failedIn(run.entries, goal.accept ?? null))
    return 'earlier in this run';
  for (const { id, entries, record } of storedRuns(run.workspace, { limit: RUNS_LOOKED_BACK })) {
    if (failedIn(entries, record.acceptanceCommand)) return `in run ${id}`;
  }
  return undefined;
}

const CHANGES_A_BOARD =
  /^(apt(-get)?|dpkg|pip3?|systemctl|sysctl|nvpmodel|jetson_clocks|cpupower|cpufreq-set|modprobe|crontab|renice|v4l2-ctl)$/;

/** Whether this is known to leave the board changed. Running a program to see what it does is not. */
function altersBoard(deed: Deed): boolean {
  if (deed.device === undefined || changesNothing(deed)) return false;
  if (deed.kind !== 'ran') return deed.tool !== 'device_deploy';
  return analyzeShell(deed.what, { cwd: BOARD_HOME, home: BOARD_HOME }).steps.some(
    ({ program, writes }) =>
      CHANGES_A_BOARD.test(program) || writes.some((path) => !path.startsWith('/dev/')),
  );
}

function boardCaveat({ files, deeds }: Work): Gate[] {
  const isOnlyThere = files?.size === 0;
  const acts = deeds.filter((deed) =>
    isOnlyThere ? deed.device !== undefined && !changesNothing(deed) : altersBoard(deed),
  );
  if (acts.length === 0) return [];
  const what = nameSome([...new Set(acts.map((deed) => quoted(describeDeed(deed))))]);
  const reason = isOnlyThere
    ? `${acts.some(altersBoard) ? 'The' : 'Any'} fix lives on the board and not in the workspace, so it will not travel with a deploy: ${what}.`
    : `The model also changed the board. Any part of the fix that lives there will not travel with a deploy: ${what}.`;
  return [{ gate: 'board', kind: 'on_board', reason }];
}

export function caveatsOf(run: Run, terms: Terms, build: string | undefined, work: Work): Gate[] {
  const { workspace } = terms.seals;
  const failed = earlierFailure(run, terms, build);
  const scripts = nameSome(modelsScripts(terms.seals).map((path) => displayPath(workspace, path)));
  const caveats = {
    // Evolve judges commits, which its lanes made in runs of their own.
    unchanged:
      run.record.kind !== 'evolve' &&
      changedNothing(workspace, standing(run.entries)) &&
      'The model changed no file in the workspace, ignored files aside.',
    failed_before: failed && `The same build failed ${failed}, so the acceptance may be unsteady.`,
    unsealed: scripts && `The acceptance runs ${scripts}, which did not exist when the goal began.`,
  };
  const gates = (['unchanged', 'failed_before', 'unsealed'] as const).flatMap((kind): Gate | [] =>
    caveats[kind] ? { gate: 'acceptance', kind, reason: caveats[kind] } : [],
  );
  return [...gates, ...boardCaveat(work)];
}
