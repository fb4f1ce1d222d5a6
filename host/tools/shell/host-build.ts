// A check's `hostBuild`, where a model had a hand in it or in the files that it runs.
import type { Check } from '../../../shared/check/check.ts';
import { shellWord } from '../../../shared/text.ts';
import type { HostShell } from '../../check/measure/host-build.ts';
import type { ToolContext } from '../../conversation/tool.ts';
import type { Effect } from '../../policy/effect.ts';
import { posixPath } from '../../policy/windows-paths.ts';
import { execEffect, ShellSession } from './session.ts';

/** Policy judges it as it would the same command in the model's shell. */
export async function hostBuildEffects({ hostBuild, dir }: Check, context: ToolContext): Promise<Effect[]> {
  if (hostBuild === undefined) return [];
  const there = dir === context.workspace ? '' : `cd ${shellWord(posixPath(dir))} || exit\n`;
  return [await execEffect(there + hostBuild, context)];
}

export function confinedShell(place: Pick<ToolContext, 'workspace' | 'confinement'>): HostShell {
  return (command, { copy = place.workspace, ...options }) => {
    const shell = new ShellSession();
    return shell
      .start(command, { confinement: place.confinement, workspace: copy }, options)
      .finally(() => shell.close());
  };
}
