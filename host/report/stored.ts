// From a run's folder to a report.
import { describeProbes, describeWorkload } from '../../shared/check/commands.ts';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { formatDuration } from '../../shared/duration.ts';
import { Exit, MossError } from '../../shared/error.ts';
import { keepSecretsOf, maskedCopy, maskSecrets } from '../../shared/secrets.ts';
import { formatBytes } from '../../shared/size.ts';
import { plural } from '../../shared/text.ts';
import { FILES, judgeMeasurement, type Measurement, readMeasurement } from '../check/evidence/evidence.ts';
import { storedFigures, withFigures } from '../check/evidence/figures.ts';
import { changedFiles } from '../ledger/files.ts';
import { planResultIn } from '../check/plan/outcome.ts';
import { entriesOf, type EntryOf } from '../ledger/events.ts';
import type { StoredRun } from '../ledger/store.ts';
import { type Fact, factsFrom } from './facts.ts';
import type { Measured, Report } from './report.ts';

const joined = (...parts: (string | false)[]): string => parts.filter(Boolean).join(', ');

function conditionsOf({ check, board, governor }: Measurement, isProfiled: boolean): Fact[] {
  const memory = board.memoryBytes > 0 && formatBytes(board.memoryBytes);
  return factsFrom({
    Command: describeWorkload(check),
    Probe: describeProbes(check),
    Before: check.before,
    Ready: check.ready,
    After: check.after,
    Results: check.results?.file,
    Forbidden: check.forbid?.join(', '),
    'Build command': check.build,
    Environment: joined(
      ...Object.entries(check.env)
        .map((pair) => pair.join('='))
        .sort(),
      ...(check.passEnv ?? []).map((name) => `${name} from the host`),
    ),
    'Warm-up': check.warmupMs ? formatDuration(check.warmupMs) : undefined,
    Window: check.windowMs ? formatDuration(check.windowMs) : undefined,
    Board: joined(board.model || board.hostname, board.arch, plural(board.cores, 'core'), memory),
    Serial: board.serial,
    System: joined(board.os, board.kernel && `kernel ${board.kernel}`),
    Governor: governor,
    Profiled: isProfiled && 'yes',
  });
}

function detailsOf({ digest, definedBy, cost, board, notes }: Measurement): Fact[] {
  const used = cost !== null && `${cost.cpuPercent.toFixed(1)}% of a core, ${Math.round(cost.peakRssMb)} MB`;
  return factsFrom({
    'Build digest': digest,
    'Defined by': definedBy === 'model' && 'the model',
    Agent: joined(board.agentVersion, used),
    Notes: notes.join('\n'),
  });
}

function read(runDir: string, entry: EntryOf<'measurement_judged'>, number: number): Measured {
  const { timeline, captures, rules, ...rest } = readMeasurement(runDir, entry);
  const stored = { ...maskedCopy(rest), timeline, captures, rules };
  const { verdict, reason, criteria, explanation, profile } = entry;
  const folded = entry.files.find(({ path }) => path === `${entry.folder}/${FILES.profile}`);
  const readFolded = (): string =>
    folded ? maskSecrets(readFileSync(join(runDir, folded.path), 'utf8')) : '';
  return {
    ...stored,
    number,
    // A report tells what was decided then. Whether that still follows is for `runs verify` to say.
    judgement: { ...judgeMeasurement(stored, stored.timeline), verdict, reason, criteria, explanation },
    figures: storedFigures(runDir, entry),
    conditions: conditionsOf(stored, profile !== undefined),
    profile: profile && { ...profile, readFolded },
    details: detailsOf(stored),
    logTail: stored.logTail.map(({ timeMs, origin, name = origin, text }) => ({
      timeMs,
      text: name === 'workload' ? text : `${name}: ${text}`,
    })),
    captures: stored.captures.map(({ name, size, path }) => ({ name, size, read: () => readFileSync(path) })),
  };
}

/** Throws if evidence was changed: a report must not lend its verdict to figures that were edited. */
export async function reportOf({ id, dir, ...stored }: StoredRun): Promise<Report> {
  // Masked before any format escapes or cuts the text, which would hide a secret from the mask.
  for (const { check } of entriesOf(stored.entries, 'round_started')) keepSecretsOf(check);
  const { entries, record } = maskedCopy(stored);
  const rounds = entriesOf(entries, 'round_started');
  const judged = entriesOf(entries, 'measurement_judged');
  const [problem] = await changedFiles(
    dir,
    entriesOf(stored.entries, 'measurement_judged').flatMap(({ files }) => files),
  );
  if (problem !== undefined) {
    throw new MossError(Exit.unproven, `The evidence of run ${id} is not as moss stored it: ${problem}`, {
      next: `moss runs verify ${id}`,
    });
  }
  return {
    record: withFigures({ id, dir, entries, record }).record,
    entries,
    planned: planResultIn({ dir, entries, record }),
    *measurements() {
      const counts = new Map<string, number>();
      for (const entry of judged) {
        const number = (counts.get(entry.device) ?? 0) + 1;
        counts.set(entry.device, number);
        const step = rounds.find(({ round }) => round === entry.round)?.step;
        yield { ...read(dir, entry, number), step: step?.label, partOf: step };
      }
    },
  };
}
