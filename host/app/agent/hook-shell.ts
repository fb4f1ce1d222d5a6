// Runs a hook's command as moss runs any other: without secrets, and with nothing left behind.
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { decodeText } from '../../../shared/text.ts';
import { configDir, configPath } from '../../config/folder.ts';
import { loadSettings, type Settings } from '../../config/settings.ts';
import type { Trust } from '../../config/trust.ts';
import type { HookHost } from '../../extensions/hooks/dispatcher.ts';
import type { CommandHook, Hook } from '../../extensions/hooks/hook.ts';
import type { HookShell } from '../../extensions/hooks/reply.ts';
import { isWithin } from '../../policy/paths.ts';
import { runShell } from '../../workspace/shell/run.ts';

/** Keeps stderr apart, and makes stdin a real pipe, which a script can open as /dev/stdin. */
const PLUMBING = 'cat 2>/dev/null | "$@" 2>"$0"';

function programsOf({ grants }: Trust): string {
  return grants
    .filter(({ kind }) => kind === 'hook script' || kind === 'plugin')
    .map(({ digest }) => digest)
    .join();
}

function isUsers({ file = configPath(), pluginRoot }: CommandHook, workspace: string): boolean {
  return (
    file === configPath() ||
    (pluginRoot !== undefined && isWithin(pluginRoot, configDir()) && !isWithin(workspace, configDir()))
  );
}

/** A `git pull` in the middle of a run can replace the scripts that the user accepted. */
function refuseIfChanged({ workspace, trust }: Settings): void {
  if (programsOf(loadSettings(workspace).trust) === programsOf(trust)) return;
  throw new Error(
    'a hook script or plugin of this workspace has changed since moss started, so it was not run. Run `moss trust`, and start again.',
  );
}

function variablesFor({ pluginRoot }: CommandHook, workspace: string): Record<string, string> {
  return {
    MOSS_PROJECT_DIR: workspace,
    CLAUDE_PROJECT_DIR: workspace,
    ...(pluginRoot !== undefined && { MOSS_PLUGIN_ROOT: pluginRoot, CLAUDE_PLUGIN_ROOT: pluginRoot }),
  };
}

function hookShell(settings: Settings): HookShell {
  const { workspace } = settings;
  return async (hook, input, signal) => {
    const env = variablesFor(hook, workspace);
    if (!isUsers(hook, workspace)) {
      refuseIfChanged(settings);
      // Trust does not cover a checkout's __pycache__, so Python must not load from there.
      env.PYTHONPYCACHEPREFIX = join(configDir(), 'cache/python');
    }
    const folder = mkdtempSync(join(tmpdir(), 'moss-hook-'));
    const errors = join(folder, 'stderr');
    try {
      const wrapper = ['/bin/sh', '-c', PLUMBING, errors];
      const { exitCode, output } = await runShell(hook.command, {
        cwd: workspace,
        env,
        input,
        signal,
        wrapper,
        role: 'hook',
      });
      return { exitCode, stdout: output, stderr: existsSync(errors) ? decodeText(readFileSync(errors)) : '' };
    } finally {
      rmSync(folder, { recursive: true, force: true });
    }
  };
}

export function hookHost(settings: Settings, hooks: Hook[], warn: HookHost['warn'] = () => {}): HookHost {
  return { hooks, shell: hookShell(settings), workspace: settings.workspace, warn };
}
