// How a command that worked on several boards ends.
import { Exit, type ExitCode, messageOf, MossError } from '../../../shared/error.ts';
import type { Several } from '../../app/device/several.ts';
import { note } from '../print.ts';

export function showError(id: string, error: unknown): void {
  note(`${id}: ${messageOf(error)}`, 'red');
  if (error instanceof MossError && error.next) note(`Next: ${error.next}`);
}

/** As for a check: a failure on one board counts before a board that was out of reach. */
export function exitCodeOf<Data>({ results }: Several<Data>, succeeded: (data: Data) => boolean): ExitCode {
  const codes = results.flatMap((result): ExitCode[] => {
    if (result.ok) return succeeded(result.data) ? [] : [Exit.failed];
    return [result.error instanceof MossError ? result.error.exitCode : Exit.unproven];
  });
  return codes.includes(Exit.failed) ? Exit.failed : (codes[0] ?? Exit.ok);
}

export function summaryOf<Data>(
  { results, skipped }: Several<Data>,
  succeeded: (data: Data) => boolean,
): string {
  const failed = results.filter((result) => !result.ok || !succeeded(result.data)).map(({ id }) => id);
  return [
    `${results.length - failed.length} of ${results.length + skipped.length} boards succeeded.`,
    ...(failed.length > 0 ? [`Failed: ${failed.join(', ')}.`] : []),
    ...(skipped.length > 0 ? [`Left alone, because the canary failed: ${skipped.join(', ')}.`] : []),
  ].join(' ');
}
