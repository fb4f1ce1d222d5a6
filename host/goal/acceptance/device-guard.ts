// The check is the user's, but the scripts that it runs on the board are the model's to edit.
import type { Check } from '../../../shared/check/check.ts';
import { messageOf } from '../../../shared/error.ts';
import { Permissions } from '../../conversation/permissions.ts';
import type { Effect } from '../../policy/effect.ts';
import { BOARD_HOME } from '../../policy/shell/step.ts';
import { DEPLOYED } from '../../tools/device/effects.ts';
import { deployedScripts } from '../../tools/device/measure.ts';
import { commandsOf } from '../../tools/shell/scripts.ts';
import type { Attempt } from './finding.ts';

/** Why the check may not run: a dangerous step that the model added, and that nobody confirmed. */
export async function refusalOfCheck(
  { run, terms, policy, user, signal }: Attempt,
  check: Check,
): Promise<string | undefined> {
  const {
    goal: { devices = [] },
    scripts: usersScripts,
  } = terms;
  const scripts = await deployedScripts(check);
  if (JSON.stringify(scripts) === JSON.stringify(usersScripts)) return undefined;
  const place = { home: BOARD_HOME, cwd: DEPLOYED, scripts, usersScripts };
  const effects = devices.flatMap((device) =>
    commandsOf(check).map((command): Effect => ({ kind: 'device_exec', device, command, ...place })),
  );
  try {
    await new Permissions(run, policy, {}, user).authorize(
      { callId: 'acceptance', tool: 'device_measure', effects },
      signal,
    );
    return undefined;
  } catch (error) {
    signal.throwIfAborted();
    return `The check was not run. ${messageOf(error)}`;
  }
}
