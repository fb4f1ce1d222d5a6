// A plain conversation has no seals: the user may well have asked for a change to a test. What a goal would
// have sealed is looked at afterwards instead, because a check that the model rewrote proves nothing.
import { basename, dirname, join } from 'node:path';
import picomatch from 'picomatch';
import { decodeText } from '../../../shared/text.ts';
import { loadObject } from '../../workspace/objects.ts';
import type { FileState } from '../../workspace/file-states.ts';
import type { Change } from '../../workspace/snapshot.ts';
import {
  BY_PRODUCTS,
  PYTHON_SHADOWS,
  RUNNER_FILES,
  RUNNER_PARTS,
  TEST_GLOBS,
} from '../../goal/seals/conventions.ts';
import { partOf, stillHolds, type Part } from '../../goal/seals/part.ts';
import { isProduct } from '../../goal/seals/products.ts';
import { Reach } from '../../goal/seals/reach.ts';
import { silencesOtherTests } from '../../goal/seals/sabotage.ts';

const isTest = picomatch(TEST_GLOBS, { dot: true, ignore: [BY_PRODUCTS, '**/*.log'] });
const isRunnerFile = picomatch(RUNNER_FILES, { dot: true });
const isPythonShadow = picomatch(PYTHON_SHADOWS);

/** The changed paths that decide what this command does. A test that was only added is not among them. */
export function changedJudges(workspace: string, command: string, changes: Map<string, Change>): string[] {
  const reach = new Reach().follow(command, workspace);
  const textOf = (state: FileState): string =>
    state.kind === 'file' ? decodeText(loadObject(workspace, state.object)) : '';

  const holds = (before: FileState, after: FileState, part: Part): boolean =>
    stillHolds(textOf(after), part, partOf(textOf(before), part));

  function partsOf(path: string): Part[] {
    const scripts = [...(reach.packageScripts.get(path) ?? [])].map((name) => ['scripts', name]);
    const runner = Object.entries(RUNNER_PARTS).flatMap(([name, part]) =>
      name === basename(path) ? part : [],
    );
    return scripts.length > 0 ? [...runner, { format: 'json', keys: [['config'], ...scripts] }] : runner;
  }

  function judges(name: string, { before, after }: Change): boolean {
    const path = join(workspace, name);
    if (isProduct(workspace, path)) return false;
    if (reach.makefiles.has(path) && before.kind !== 'absent')
      return !holds(before, after, { format: 'make' });
    if (reach.scripts.has(path) || reach.steering.has(path) || isRunnerFile(name)) return true;
    const parts = partsOf(path);
    if (parts.length > 0) return !parts.every((part) => holds(before, after, part));
    if (before.kind !== 'absent') return isTest(name);
    if (isTest(name)) return silencesOtherTests(textOf(after), [...reach.programs]);
    const module = basename(path) === '__init__.py' ? dirname(path) : path;
    return reach.pythonFolders.has(dirname(module)) && isPythonShadow(path.slice(dirname(module).length + 1));
  }

  return [...changes].filter(([name, change]) => judges(name, change)).map(([name]) => name);
}
