// The device `local` is this machine, so what guards the host guards it too. Its agent runs outside any sandbox.
import { ask, strictest, type Decision } from './decision.ts';
import { boardPath, modelsSteps } from './device.ts';
import type { Effect } from './effect.ts';
import { guardHost } from './exec.ts';
import { fileRestriction, sealOn } from './files.ts';
import { isWithin } from './paths.ts';
import type { Policy } from './policy.ts';
import { onlyLooks } from './shell/looks.ts';

function beyondSandbox({ confinement }: Policy): Decision | undefined {
  if (confinement === 'none' || confinement === 'read-only') return undefined;
  return ask('The device local is this machine, and the sandbox does not reach it.');
}

export function guardLocal(policy: Policy, tool: string, effect: Effect): Decision | undefined {
  if (!('device' in effect) || effect.device !== 'local') return undefined;
  if (effect.kind === 'device_exec') {
    const steps = modelsSteps({ home: policy.home, ...effect });
    return strictest([
      guardHost(policy, tool, steps, effect.scripts),
      steps.every(onlyLooks) || effect.usersScripts ? undefined : beyondSandbox(policy),
    ]);
  }
  const path = boardPath(effect.path, effect.home ?? policy.home);
  if (effect.kind === 'device_read') return fileRestriction(policy, '', 'read', path);
  return strictest([
    fileRestriction(policy, '', 'write', path),
    sealOn(policy, path),
    isWithin(path, policy.workspace) ? undefined : beyondSandbox(policy),
  ]);
}
