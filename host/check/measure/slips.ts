// Slips in a check whose symptoms on the board point elsewhere, such as "not found" for a file that is there.
import { statSync } from 'node:fs';
import { posix } from 'node:path';
import type { Check } from '../../../shared/check/check.ts';
import { commandsAfterBuild } from '../../../shared/check/commands.ts';
import { hostPathOf } from '../../../shared/check/deployed.ts';
import { readStart } from '../../../shared/read-start.ts';

const READ_BYTES = 4096;
const VARIABLE = /\$\{?([A-Z_][A-Z\d_]+)\b/;
const LONGEST_NAME = 255;

/** `python3 app.py` does not mind CRLF, but a shell does, and so does a `#!` line. */
function mindsCrlf(file: string, isRunItself: boolean): boolean {
  const isShell = /\.(?:ba)?sh$/.test(file);
  try {
    if (!(isShell || isRunItself) || !statSync(file).isFile()) return false;
    const start = readStart(file, READ_BYTES).toString();
    return isShell ? start.includes('\r\n') : /^#![^\n]*\r\n/.test(start);
  } catch {
    // Most words of a command name no file.
    return false;
  }
}

function crlfScripts(check: Check, isInPlace: boolean): string[] {
  const { deploy = isInPlace ? check.dir : [], build = [], source, overlay } = check;
  const commands = [...source, build, ...overlay, ...commandsAfterBuild(check)].flat();
  const found = commands
    .flatMap((command) => command.split(/[\n;&|(]+/))
    .flatMap((simple) => {
      const words = (simple.match(/[^\s'"]+/g) ?? []).filter(
        (word) => !/^(?:\w+=|exec$|env$|sudo$)/.test(word),
      );
      return words.filter((word, index) => {
        const file = word.length > LONGEST_NAME ? undefined : hostPathOf(deploy, posix.normalize(word));
        return file !== undefined && mindsCrlf(file, index === 0);
      });
    });
  return [...new Set(found)];
}

/** A sentence for each. `isInPlace` says that the commands run among this machine's own files. */
export function slipsIn(check: Check, isInPlace: boolean): string[] {
  const scripts = crlfScripts(check, isInPlace).map(
    (path) =>
      `${path} has Windows line ends (CRLF), so the board reads a CR at the end of each line. Save it with LF.`,
  );
  const variables = Object.entries(check.env).flatMap(([name, value]) => {
    const [, inner] = VARIABLE.exec(value) ?? [];
    // The value is not quoted, since it may be a secret.
    return inner === name || /^(?:\w*PATH|HOME|PWD|USER|MOSS_\w+)$/.test(inner ?? '')
      ? `env: does not expand $${inner}, so ${name} holds those very characters. To expand it, export ${name} in the command, or in a script under source:.`
      : [];
  });
  return [...scripts, ...variables];
}
