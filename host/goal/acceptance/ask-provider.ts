// Asks a goal's verdict provider, and records that the verdict came from it.
import { createHash } from 'node:crypto';
import { join } from 'node:path';
import * as z from 'zod';
import { untilAborted } from '../../../shared/abort.ts';
import { formatDuration } from '../../../shared/duration.ts';
import { Exit, messageOf, MossError, refuse } from '../../../shared/error.ts';
import { FILES } from '../../check/evidence/evidence.ts';
import { entriesOf, lastEntry } from '../../ledger/events.ts';
import type { Run } from '../../ledger/run.ts';
import { finding, type Attempt, type AttemptResult } from './finding.ts';
import { DEFAULT_COMMAND_TIMEOUT_MS, type Goal } from '../goal.ts';
import type { ProviderMark, SuppliedVerdict, VerdictContext, VerdictProvider } from './provider.ts';

export function markOf(provider: VerdictProvider): ProviderMark {
  const digest = createHash('sha256').update(provider.judge.toString()).digest('hex').slice(0, 12);
  return { name: provider.name, digest };
}

/** A function cannot be stored, so a resumed goal must be handed it again. With `reseal` its source may differ. */
export function refuseOtherProvider({ provider: mark }: Goal, given?: VerdictProvider, reseal = false): void {
  if (!mark) {
    if (given) refuse('This goal began without a verdict provider.', 'Leave it out, or start a new goal.');
  } else if (given?.name !== mark.name) {
    refuse(
      `This goal is judged by the verdict provider "${mark.name}", which only its own program has.`,
      'Resume it there: agent.resume(runId, { provider })',
    );
  } else if (!reseal && markOf(given).digest !== mark.digest) {
    refuse(
      `The verdict provider "${mark.name}" has changed since this goal began.`,
      'If the change is yours, resume with reseal: true.',
    );
  }
}

function capturesOf({ dir, entries }: Run): VerdictContext['captures'] {
  const round = lastEntry(entries, 'round_started')?.round;
  return entriesOf(entries, 'measurement_judged')
    .filter((entry) => entry.round === round)
    .flatMap(({ device, folder, files }) => {
      const prefix = `${folder}/${FILES.captured}/`;
      return files
        .filter(({ path }) => path.startsWith(prefix))
        .map(({ path }) => ({ device, name: path.slice(prefix.length), path: join(dir, path) }));
    });
}

async function ask(
  { run, terms, provider, ...attempt }: Attempt,
  measured?: AttemptResult,
): Promise<SuppliedVerdict> {
  const { goal, seals } = terms;
  const limitMs = goal.commandTimeoutMs ?? DEFAULT_COMMAND_TIMEOUT_MS;
  const timeUp = new AbortController();
  // Unlike AbortSignal.timeout, this keeps the process alive while a provider waits for nothing.
  const timer = setTimeout(
    () => timeUp.abort(new Error(`It took over ${formatDuration(limitMs)}.`)),
    limitMs,
  );
  const signal = AbortSignal.any([attempt.signal, timeUp.signal]);
  const context = {
    workspace: seals.workspace,
    runId: run.id,
    criteria: structuredClone(measured?.criteria ?? []),
    captures: measured ? capturesOf(run) : [],
    signal,
  };
  const answer = await untilAborted(() => provider?.judge(context), signal).finally(() =>
    clearTimeout(timer),
  );
  const schema = z.object({
    verdict: z.enum(['pass', 'fail', 'inconclusive']),
    reason: z.string().trim().min(1),
  });
  const { data } = schema.safeParse(answer);
  if (data) return data;
  throw new Error('It must return { verdict: "pass" | "fail" | "inconclusive", reason: string }.');
}

/** `measured` and `command` are the results that have passed so far. The result replaces `command`. */
export async function judgeProvider(
  attempt: Attempt,
  mark: ProviderMark,
  { measured, command }: { measured?: AttemptResult; command?: AttemptResult },
): Promise<AttemptResult> {
  const { run } = attempt;
  const before = command ?? measured;
  const who = `verdict provider "${mark.name}"`;
  const rest = { criteria: before?.criteria ?? [], authority: before?.authority ?? 'program' } as const;
  run.announce({ type: 'progress', text: `Asking the ${who}` });
  let answer: SuppliedVerdict;
  try {
    answer = await ask(attempt, measured);
  } catch (error) {
    attempt.signal.throwIfAborted();
    const reason = `The ${who} gave no verdict. ${messageOf(error)}`;
    return finding('inconclusive', reason, { ...rest, obstacle: new MossError(Exit.unproven, reason) });
  }
  run.append({ type: 'provider_judged', provider: mark.name, ...answer });
  const origin = `The ${who} (source ${mark.digest}) had a say in this verdict. moss cannot judge that again.`;
  if (!run.record.gates.some(({ reason }) => reason === origin))
    run.append({ type: 'gate', gate: 'provider', kind: 'supplied', reason: origin });
  const said = `The ${who} says ${answer.verdict}: ${answer.reason}`;
  const reason = answer.verdict === 'pass' && command ? `${command.reason} ${said}` : said;
  return finding(answer.verdict, reason, rest);
}
