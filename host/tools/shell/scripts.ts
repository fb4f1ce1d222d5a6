// Gathers the script files that a command would run, so that policy can judge what is in them.
import { closeSync, existsSync, openSync, readSync, statSync } from 'node:fs';
import type { Check } from '../../../shared/check/check.ts';
import { commandsAfterBuild } from '../../../shared/check/commands.ts';
import { MossError } from '../../../shared/error.ts';
import { decodeText, shellWord } from '../../../shared/text.ts';
import type { Scripts } from '../../policy/effect.ts';
import { analyzeShell } from '../../policy/shell/analyze.ts';
import { CUT_SHORT, type Place } from '../../policy/shell/step.ts';
import { nativePath, posixPath } from '../../policy/windows-paths.ts';

export const LARGEST_SCRIPT_BYTES = 256 * 1024;
const MOST_SCRIPTS = 32;
/** Installed software, such as a ROS setup file, is not the model's work. */
const INSTALLED =
  /^\/(bin|sbin|lib|etc|dev|proc|sys|usr\/(bin|sbin|lib|share)|opt\/(ros|tros))\/|\/node_modules\//;

/** The first `LARGEST_SCRIPT_BYTES` of a file, or undefined if it is missing. */
export type ReadScript = (path: string) => Promise<Uint8Array | undefined>;

/** Reads at once, so that what is gathered as a goal starts cannot race with the model's first edit. */
export async function readHostScript(path: string): Promise<Uint8Array | undefined> {
  try {
    if (!statSync(path).isFile()) return undefined;
    const [file, bytes] = [openSync(path, 'r'), Buffer.alloc(LARGEST_SCRIPT_BYTES)];
    try {
      return bytes.subarray(0, readSync(file, bytes));
    } finally {
      closeSync(file);
    }
  } catch {
    // The command will fail on it too, and say why.
    return undefined;
  }
}

const pathWord = (path: string): string =>
  path.replace(
    /^(~\/)?(.*)$/s,
    (_all, home: string | undefined, rest: string) => (home ?? '') + shellWord(rest),
  );

/** Attaching starts nothing, but reads a log. Policy judges it as the command that would read the same. */
function readingOf({ attach }: Check): string[] {
  if (!attach) return [];
  const { app, unit, pid, log } = attach;
  if (log !== undefined) return [`tail -F -- ${pathWord(log)}`];
  return [unit === undefined ? `ps ${shellWord(String(app ?? pid))}` : `journalctl -f -u ${shellWord(unit)}`];
}

/** Each command that a check starts on a board, after what is set and sourced for it. */
export function commandsOf(check: Check): string[] {
  const { env, source, overlay, build } = check;
  const sourcing = (paths: string[]): string[] => paths.map((path) => `source ${pathWord(path)}`);
  const first = [
    ...Object.entries(env).map(([name, value]) => `export ${name}=${shellWord(value)}`),
    ...sourcing(source),
  ];
  const built = [...first, ...sourcing(overlay)];
  const lines = [
    build && [...first, build],
    ...[...commandsAfterBuild(check), ...readingOf(check)].map((run) => [...built, run]),
  ];
  return lines.flatMap((each) => (each ? [each.join('\n')] : []));
}

/** `moss check FILE` in the host's shell is judged by the commands in the file. One that is invalid runs none. */
async function readCheckFile(path: string): Promise<Uint8Array | undefined> {
  const { loadCheck } = await import('../../check/definition/file.ts');
  try {
    const check = loadCheck(path);
    const building =
      check.hostBuild && `(cd ${shellWord(posixPath(check.dir))} || exit\n${check.hostBuild}\n)`;
    return Buffer.from([building ?? [], ...commandsOf(check)].flat().join('\n'));
  } catch (error) {
    if (error instanceof MossError) return undefined;
    throw error;
  }
}

/** Scripts that scripts run are gathered too. */
export async function gatherScripts(
  command: string,
  place: Place,
  read: ReadScript,
  withRecipes = read !== readHostScript,
): Promise<Scripts> {
  const scripts: Scripts = {};
  const tried = new Set<string>();
  for (let isMore = true; isMore;) {
    isMore = false;
    const named = analyzeShell(command, { ...place, scripts }).steps.flatMap((step) =>
      [step.script, ...(step.candidates ?? []).filter((path) => existsSync(nativePath(path)))].map(
        (script) => ({ ...step, script }),
      ),
    );
    for (const step of named) {
      // On a board a recipe can move hardware. Here it is the project's own build.
      const { remote, program, script = withRecipes ? step.makefile : undefined } = step;
      if (script === undefined || remote !== undefined || INSTALLED.test(script)) continue;
      if (tried.has(script)) continue;
      tried.add(script);
      const isCheckFile =
        read === readHostScript && /^moss(-edge)?$/.test(program) && /\.(ya?ml|json)$/i.test(script);
      const bytes = await (isCheckFile ? readCheckFile : read)(nativePath(script));
      if (!bytes || bytes.includes(0)) continue;
      const isOneTooMany = Object.keys(scripts).length >= MOST_SCRIPTS;
      const text = isOneTooMany ? '' : decodeText(bytes);
      scripts[script] = isOneTooMany || bytes.length >= LARGEST_SCRIPT_BYTES ? text + CUT_SHORT : text;
      isMore = true;
    }
  }
  return scripts;
}
