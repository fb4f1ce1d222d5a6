import { Services } from '../../../shared/service-wire.ts';
import { findApp } from '../../device/deploy/app-name.ts';
import { EMPTY_BUILD } from '../../device/deploy/build.ts';
import { converse } from '../../device/deploy/upload.ts';
import { thisPerson, thisVisitor } from '../../device/jobs/person.ts';
import { type DeviceContext, type Target, withBoard } from './board.ts';
import { uploadOptions } from './deploy.ts';

export interface Restarted {
  /** Whether it came up. */
  ok: boolean;
  device: string;
  name: string;
  release: number | null;
  failure: string | null;
  /** The last output, where it did not come up. */
  output: string;
  warnings: string[];
}

/** Starts an app's current release anew, also one that is stopped or has failed. It waits for a measurement. */
export function restartApp(
  { device, name, workspace }: { device: Target; name: string; workspace: string },
  context: DeviceContext,
): Promise<Restarted> {
  return withBoard(device, context, async (board) => {
    const options = uploadOptions(context);
    const app = await findApp(board, name, workspace, options);
    const request = {
      app,
      holder: `${thisPerson().name} (restart ${app})`,
      by: thisVisitor(),
      baseEnv: board.transport.environment?.(),
    };
    const { outcome } = await converse(board, Services.Restart, request, EMPTY_BUILD, options);
    if (!outcome.released) throw new Error(`${board.id} did not say how the restart went.`);
    const { current, failure, output, warnings } = outcome.released;
    return {
      ok: failure === '',
      device: board.id,
      name: app,
      release: current?.number ?? null,
      failure: failure || null,
      output,
      warnings,
    };
  });
}
