// Gathers the script files that a command would run, so that policy can judge what is in them.
import { readFile, stat } from 'node:fs/promises';
import { decodeText } from '../../shared/text.ts';
import type { Scripts } from '../policy/effect.ts';
import { analyzeShell } from '../policy/shell/analyze.ts';
import type { Place } from '../policy/shell/step.ts';

export const LARGEST_SCRIPT_BYTES = 256 * 1024;
const MOST_SCRIPTS = 32;
/** Installed software, such as a ROS setup file, is not the model's work. */
const INSTALLED =
  /^\/(bin|sbin|lib|etc|dev|proc|sys|usr\/(bin|sbin|lib|share)|opt\/(ros|tros))\/|\/node_modules\//;

/** Resolves to undefined for a file that is missing or too large. */
export type ReadScript = (path: string) => Promise<Uint8Array | undefined>;

export async function readHostScript(path: string): Promise<Uint8Array | undefined> {
  const stats = await stat(path).catch(() => undefined);
  return stats?.isFile() && stats.size <= LARGEST_SCRIPT_BYTES
    ? readFile(path).catch(() => undefined)
    : undefined;
}

/** Scripts that scripts run are gathered too. */
export async function gatherScripts(command: string, place: Place, read: ReadScript): Promise<Scripts> {
  const scripts: Scripts = {};
  const tried = new Set<string>();
  for (;;) {
    const named = analyzeShell(command, { ...place, scripts }).steps.flatMap(({ script, remote }) =>
      script === undefined || remote !== undefined || tried.has(script) || INSTALLED.test(script)
        ? []
        : [script],
    );
    const paths = [...new Set(named)].slice(0, MOST_SCRIPTS - tried.size);
    if (paths.length === 0) return scripts;
    for (const path of paths) {
      tried.add(path);
      const bytes = await read(path);
      if (bytes && !bytes.includes(0)) scripts[path] = decodeText(bytes);
    }
  }
}
