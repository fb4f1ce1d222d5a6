// `device deploy` and `device rollback` on several boards.
import { describeError } from '../../../shared/error.ts';
import { harmless } from '../../../shared/text.ts';
import type { BoardChoice } from '../../app/boards.ts';
import type { DeviceContext } from '../../app/device/board.ts';
import { deploy, type DeployInput, describeRelease, rollback, scanRelease } from '../../app/device/deploy.ts';
import { chooseBoards, onSeveral, type Work } from '../../app/device/several.ts';
import type { ReleaseResult } from '../../device/deploy/release.ts';
import { clearLiveLine, print, printJson } from '../print.ts';
import { deviceContext } from './link.ts';
import { exitCodeOf, showError, summaryOf } from './several.ts';

type Change = Work<ReleaseResult>;

const succeeded = ({ ok }: ReleaseResult): boolean => ok;

const showResult: Change['onResult'] = (result) => {
  clearLiveLine();
  if (result.ok) print(harmless(describeRelease(result.data)));
  else showError(result.id, result.error);
};

async function change(
  ids: string[],
  choice: BoardChoice,
  on: Change['on'],
  context: DeviceContext,
  asJson: boolean,
): Promise<void> {
  const several = await onSeveral(
    ids,
    choice,
    { on, succeeded, onResult: asJson ? undefined : showResult },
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

export async function deployToSeveral(
  choice: BoardChoice,
  input: Omit<DeployInput, 'device'>,
  asJson = false,
): Promise<void> {
  const context = deviceContext();
  const ids = await chooseBoards(choice);
  // The files are read once, so every board gets the same build.
  const scan = Promise.resolve(await scanRelease(input, context));
  return change(ids, choice, (device, own) => deploy({ ...input, device }, own, scan), context, asJson);
}

export async function rollBackSeveral(
  choice: BoardChoice,
  input: { name: string; workspace: string },
  asJson = false,
): Promise<void> {
  const ids = await chooseBoards(choice);
  return change(ids, choice, (device, own) => rollback({ ...input, device }, own), deviceContext(), asJson);
}
