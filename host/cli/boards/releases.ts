// `device deploy`, `rollback` and `restart` on several boards.
import { describeError } from '../../../shared/error.ts';
import { harmless } from '../../../shared/text.ts';
import type { BoardChoice } from '../../app/boards.ts';
import type { DeviceContext } from '../../app/device/board.ts';
import { chooseBoards, onSeveral, type Work } from '../../app/device/several.ts';
import { clearLiveLine, print, printJson } from '../print.ts';
import { deviceContext } from './link.ts';
import { exitCodeOf, showError, summaryOf } from './several.ts';

interface Change<Result> extends Pick<Work<Result>, 'on'> {
  /** Done once, before any board is reached. */
  prepare?(context: DeviceContext): Promise<unknown>;
  describe(result: Result): string;
}

export async function changeSeveral<Result extends { ok: boolean }>(
  choice: BoardChoice,
  change: Change<Result>,
  asJson = false,
): Promise<void> {
  const context = deviceContext();
  const ids = await chooseBoards(choice);
  await change.prepare?.(context);
  const succeeded = ({ ok }: Result): boolean => ok;
  const show: Work<Result>['onResult'] = (result) => {
    clearLiveLine();
    if (result.ok) print(harmless(change.describe(result.data)));
    else showError(result.id, result.error);
  };
  const several = await onSeveral(
    ids,
    choice,
    { ...change, succeeded, onResult: asJson ? undefined : show },
    context,
  );
  clearLiveLine();
  process.exitCode = exitCodeOf(several, succeeded);
  if (!asJson) return print(summaryOf(several, succeeded));
  const devices = several.results.map((result) =>
    result.ok ? result.data : { ok: false, device: result.id, error: describeError(result.error) },
  );
  printJson({ ok: process.exitCode === 0, devices, skipped: several.skipped });
}
