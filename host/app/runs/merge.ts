// Makes one run of a check's shards. It needs no board, and runs no command.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Exit, messageOf, MossError, refuse } from '../../../shared/error.ts';
import { harmless, plural } from '../../../shared/text.ts';
import { FILES, type Measurement } from '../../check/evidence/evidence.ts';
import { adoptedCheck } from '../../check/shards/adopt.ts';
import { type Choice, chooseAmong } from '../../check/shards/choose.ts';
import { runFoldersIn } from '../../check/shards/find.ts';
import { buildsOf, NO_COMMIT } from '../../check/shards/identity.ts';
import { mergeInto } from '../../check/shards/merge.ts';
import { MERGE } from '../../check/shards/part.ts';
import { type Attempt, readShard } from '../../check/shards/read.ts';
import { strayRound } from '../../check/shards/rounds.ts';
import { foldId } from '../../device/registry/id.ts';
import { entriesOf } from '../../ledger/events.ts';
import { cutShort } from '../../ledger/outcome.ts';
import type { RunRecord } from '../../ledger/record.ts';
import { Run } from '../../ledger/run.ts';
import type { Commit } from '../../workspace/commit.ts';
import type { Context } from '../context.ts';
import { runVerdictHooks } from '../verdict-hooks.ts';
import { verifyEvidence } from './verify.ts';

/** Evidence that is whole may still be that of another board, build or check than the log says. */
function strayEvidence({ dir, entries, shard }: Attempt): string | undefined {
  const stray = entriesOf(entries, 'measurement_judged').find(({ folder, device, digest, round }) => {
    const stored: Measurement = JSON.parse(readFileSync(join(dir, folder, FILES.measurement), 'utf8'));
    const { check } = entriesOf(entries, 'round_started').find((one) => one.round === round) ?? shard;
    return (
      stored.device !== device ||
      stored.digest !== digest ||
      stored.check.expect.join() !== check.expect.join()
    );
  });
  return stray && `${stray.folder} is not the measurement that the log names.`;
}

async function damageTo(attempt: Attempt): Promise<string | undefined> {
  if (attempt.damage) return attempt.damage;
  try {
    const { problems, earlierRules } = await verifyEvidence(attempt);
    const outdated = earlierRules.find(({ stored, today }) => stored !== today);
    const byToday = outdated && `Today's rules judge ${outdated.folder} otherwise: ${outdated.reason}`;
    return problems[0] ?? byToday ?? strayRound(attempt) ?? strayEvidence(attempt);
  } catch (error) {
    return `Its evidence cannot be read: ${messageOf(error)}`;
  }
}

/** Shards of one digest may come from several commits, and then none speaks for them all. */
function commitOf({ attempts }: Choice): Commit | undefined {
  const commits = attempts.flat().map(({ record }) => record.commit);
  const sha = commits[0]?.sha;
  if (sha === undefined || commits.some((commit) => commit?.sha !== sha)) return undefined;
  return { sha, dirty: commits.some((commit) => commit?.dirty) };
}

/** As `local` does on several runners, one id may have stood for several machines. */
function namesakesIn({ attempts }: Choice): string[] {
  const machines = new Map<string, Set<string>>();
  for (const { entries } of attempts.flatMap((own) => own.slice(0, 1))) {
    for (const { device, board } of entriesOf(entries, 'measurement_prepared')) {
      const id = foldId(device);
      machines.set(id, (machines.get(id) ?? new Set()).add(`${board.hostname} ${board.serial}`));
    }
  }
  return [...machines]
    .filter(([, known]) => known.size > 1)
    .map(
      ([id, { size }]) =>
        `"${id}" stood for ${size} machines, so its variants may differ by the machine too.`,
    );
}

/** It throws only where no shard is found. One that is missing, changed or of another build is in the record. */
export async function mergeRuns(
  { workspace, folders }: { workspace: string; folders: string[] },
  { signal, listener, warn }: Context,
): Promise<RunRecord> {
  const found = runFoldersIn(workspace, folders).map(readShard);
  const attempts: Attempt[] = [];
  for (const attempt of found.flatMap((one) => one.attempt ?? [])) {
    signal.throwIfAborted();
    attempts.push({ ...attempt, damage: await damageTo(attempt) });
  }
  const unreadable = found.flatMap(({ dir, problem }) =>
    problem ? `The run in ${dir} does not verify: ${problem}` : [],
  );
  const choice = chooseAmong(attempts);
  if (!choice) {
    if (unreadable.length > 0)
      throw new MossError(Exit.unproven, harmless(unreadable.join('\n')), { next: MERGE });
    const others = found.length > 0 ? `, only ${plural(found.length, 'run')} made without --shard` : '';
    refuse(`There is no shard in ${folders.join(', ')}${others}.`, 'moss check FILE --shard I/N');
  }
  choice.problems.unshift(...unreadable);
  const { check } = choice.model.shard;
  const adopted = await adoptedCheck(workspace, choice.attempts.flat());
  const others = found.length - attempts.length - unreadable.length;
  const notes = [
    others > 0 && `Left out: ${plural(others, 'run')} made without --shard.`,
    !choice.model.damage &&
      buildsOf(choice.model).includes(NO_COMMIT) &&
      'Nothing was deployed and there is no commit, so nothing shows that the shards measured one build.',
    ...namesakesIn(choice),
    !adopted &&
      choice.problems.length === 0 &&
      check.deploy !== undefined &&
      'This run cannot be shipped from here: its check is not that of a file in this workspace, nor one that you ran.',
  ];
  const start = { kind: 'check', goal: check.name, authority: 'user', commit: commitOf(choice) } as const;
  const run = Run.start(workspace, start, listener);
  for (const text of notes) if (text) run.append({ type: 'notice', text });
  const record = await mergeInto(run, choice, adopted).catch((error: unknown) =>
    run.end({ ...cutShort(run.record, error, signal), next: MERGE }),
  );
  return runVerdictHooks(workspace, record, warn);
}
