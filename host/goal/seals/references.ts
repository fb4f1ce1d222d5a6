// The data and the modules that a check's `before`, `ready` and `after` judge by. They are found by name:
// in the command, and in the text of its scripts.
import { statSync } from 'node:fs';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import { isInside } from '../../../shared/paths.ts';
import { textOf } from './entry.ts';
import { importsIn } from './imports.ts';

export interface Named {
  files: Set<string>;
  folders: Set<string>;
}

const SCRIPT = /\.(py|[cm]?[jt]s|(ba)?sh)$/;
/** What the work is expected to change, though a scorer may load it too. */
const SUBJECT = /\.(onnx|engine|plan|trt|pt|pth|tflite|rknn|hbm|hef|param|bin|so|c|cc|cpp|cu|h|hpp)$/;
const SETTINGS = /config|param|setting/i;
/** A copy that an earlier run left in the workspace is no reference. */
const OUTPUT = /(^|[/_.-])(out|outputs?|results?|preds?|predictions?|detections|runs|logs?|tmp)([/_.-]|$)/i;
const REFERENCE = /(^|[/_.-])(expected|golden|ref|reference|truth|gt|labels?|annotations?)([/_.-]|$)/i;
const QUOTED = /"([^"\n]{1,200})"|'([^'\n]{1,200})'/g;
const MOST_SCRIPTS = 200;

const statOf = (path: string): ReturnType<typeof statSync> => {
  try {
    return statSync(path);
  } catch {
    // Most words are no path at all.
    return undefined;
  }
};

function wordsIn(text: string, isShell: boolean): string[] {
  const quoted = Array.from(text.matchAll(QUOTED), ([, double, single]) => double ?? single ?? '');
  const words = isShell ? [...quoted, ...text.split(/[\s;|&<>()='"]+/)] : quoted;
  // `labels/*.txt` and f"labels/{name}.txt" name their folder, and "$HERE/labels" its end.
  return words
    .map((word) => word.replace(/^(\$\w+|\$?\{\w+\})?\/(?=.)/, './').replace(/[^/]*[*{$%].*/, ''))
    .filter(Boolean);
}

/** All inside `cwd` that a command names, or that a script among those does. `isFollowed` can keep one unread. */
export function namedBy(
  command: string,
  cwd: string,
  isFollowed: (script: string) => boolean = () => true,
): Named {
  const named: Named = { files: new Set(), folders: new Set() };
  const scripts: string[] = [];
  function take(paths: string[]): void {
    for (const path of paths.filter((one) => one !== cwd && isInside(one, cwd) && !named.files.has(one))) {
      const found = statOf(path);
      if (found?.isDirectory()) named.folders.add(path);
      if (!found?.isFile()) continue;
      named.files.add(path);
      if (SCRIPT.test(path) && isFollowed(path) && scripts.length < MOST_SCRIPTS) scripts.push(path);
    }
  }
  take(
    wordsIn(command, true).flatMap((word) => [
      resolve(cwd, word),
      resolve(cwd, `${word.replaceAll('.', '/')}.py`),
    ]),
  );
  for (const script of scripts) {
    const text = textOf(script) ?? '';
    const modules = importsIn(script, text).flatMap((name) =>
      ['py', 'js', 'mjs', 'cjs'].map((ending) => `${name}.${ending}`),
    );
    const words = [...wordsIn(text, script.endsWith('sh')), ...modules];
    take(words.flatMap((word) => [resolve(cwd, word), join(dirname(script), word)]));
  }
  return named;
}

/** What `command` names, less the workload's own code, settings and output. */
export function referencesOf(command: string, cwd: string, workload: Named): Named {
  const { files, folders } = namedBy(command, cwd, (script) => !workload.files.has(script));
  const isReference = (path: string): boolean => {
    const name = relative(cwd, path).replaceAll(sep, '/');
    if (SCRIPT.test(path)) return !workload.files.has(path);
    if (REFERENCE.test(name)) return true;
    return (
      !OUTPUT.test(name) &&
      !SUBJECT.test(name) &&
      !(workload.files.has(path) && SETTINGS.test(basename(path)))
    );
  };
  const holdsWork = (folder: string): boolean =>
    /^(src|lib|include|build|models?|weights|node_modules|\.?venv)$/.test(basename(folder)) ||
    [...workload.files].some((path) => isInside(path, folder) && !isReference(path));
  return {
    files: new Set([...files].filter(isReference)),
    folders: new Set([...folders].filter((folder) => isReference(folder) && !holdsWork(folder))),
  };
}
