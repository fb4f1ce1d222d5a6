// The user's commands: the acceptance, and the holdout.
import { describeWorkload } from '../../../shared/check/commands.ts';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { formatDuration } from '../../../shared/duration.ts';
import { withoutFrames } from '../../../shared/last-lines.ts';
import { maskSecrets } from '../../../shared/secrets.ts';
import { harmless } from '../../../shared/text.ts';
import { writeEvidence } from '../../check/evidence/for-acceptance.ts';
import { resultOf } from '../../check/round.ts';
import { withLiveOutput } from '../../ledger/live-output.ts';
import { ShellSession } from '../../tools/shell/session.ts';
import type { ShellResult } from '../../workspace/shell/run.ts';
import { placeOfAcceptance } from './confinement.ts';
import { finding, type Attempt, type AttemptResult } from './finding.ts';
import { DEFAULT_COMMAND_TIMEOUT_MS } from '../goal.ts';
import { endedPytestEarly } from '../seals/sabotage.ts';
import type { Seals } from '../seals/seal.ts';
import { HOLDOUT_FILE } from '../terms.ts';

const OUTPUT_HEAD = 1500;
const OUTPUT_TAIL = 6000;

/** Failures are mostly at the end; a compiler's first error is at the start. */
function excerpt(output: string): string {
  const text = harmless(maskSecrets(withoutFrames(output))).trimEnd();
  if (text.length <= OUTPUT_HEAD + OUTPUT_TAIL) return text;
  return `${text.slice(0, OUTPUT_HEAD)}\n[…]\n${text.slice(-OUTPUT_TAIL)}`;
}

function endOf(
  { exitCode, durationMs, output }: ShellResult,
  seals: Seals,
): { hasPassed: boolean; how: string } {
  if (exitCode === null) return { hasPassed: false, how: `was stopped after ${formatDuration(durationMs)}` };
  if (exitCode === 0 && endedPytestEarly(harmless(output), seals))
    return { hasPassed: false, how: 'exited 0, but pytest was ended before it had run the tests' };
  return { hasPassed: exitCode === 0, how: `exited ${exitCode}` };
}

/** Runs the command with this run's latest measurement as MOSS_EVIDENCE, and reports who defined that check. */
async function runWithEvidence(
  { run, terms, policy, signal }: Attempt,
  command: string,
  onOutput?: (text: string) => void,
): Promise<{ result: ShellResult; basis: string } & Pick<AttemptResult, 'criteria' | 'authority'>> {
  const { goal } = terms;
  const { path, round } = await writeEvidence(run, { signal });
  const devices = round?.devices ?? goal.devices ?? [];
  const shell = new ShellSession();
  const running = shell.start(command, placeOfAcceptance(terms, policy), {
    env: {
      MOSS_RUN_ID: run.id,
      MOSS_DEVICE: devices.join(','),
      MOSS_EVIDENCE: path,
      // Python trusts a cached module of the same size and second, which a quick edit can leave behind.
      PYTHONDONTWRITEBYTECODE: '1',
    },
    timeoutMs: goal.commandTimeoutMs ?? DEFAULT_COMMAND_TIMEOUT_MS,
    signal,
    role: 'task',
    onOutput,
  });
  const result = await running.finally(() => shell.close());
  signal.throwIfAborted();
  const isModels = round?.definedBy === 'model';
  return {
    result,
    authority: isModels ? 'model' : (goal.author ?? 'user'),
    criteria: round ? resultOf(run.entries, round).criteria : [],
    basis: isModels
      ? ` It was handed a measurement that the model defined, of: ${describeWorkload(round.check)}`
      : '',
  };
}

export async function judgeCommand(attempt: Attempt, command: string): Promise<AttemptResult> {
  const { run } = attempt;
  run.announce({ type: 'progress', text: `Running ${command}` });
  const { result, basis, ...handed } = await withLiveOutput(run, (onOutput) =>
    runWithEvidence(attempt, command, onOutput),
  );
  const { exitCode, durationMs } = result;
  const output = excerpt(result.output);
  run.append({ type: 'command_judged', command, exitCode, durationMs, output });
  const { hasPassed, how } = endOf(result, attempt.terms.seals);
  const reason = `\`${command}\` ${how}.${result.failedLine ? ` ${result.failedLine}` : ''}`;
  const feedback = `${reason} ${output === '' ? 'It printed nothing.' : `It printed:\n${output}`}`;
  return finding(hasPassed ? 'pass' : 'fail', reason + basis, { ...handed, feedback });
}

/**
 * Neither the command nor its output enters the log. `publish` puts both in the run's folder, and is for
 * when the model will get no further turn.
 */
export async function judgeHoldout(
  attempt: Attempt,
  command: string,
): Promise<{ hasPassed: boolean; reason: string; publish: () => void }> {
  const { run } = attempt;
  run.announce({ type: 'progress', text: 'Running the holdout' });
  const { result } = await runWithEvidence(attempt, command);
  const { hasPassed, how } = endOf(result, attempt.terms.seals);
  return {
    hasPassed,
    reason: `The holdout ${how}.`,
    publish: () =>
      writeFileSync(
        join(run.dir, HOLDOUT_FILE),
        `$ ${maskSecrets(command)}\n${excerpt([result.output, result.failedLine].join('\n'))}\n`,
      ),
  };
}
