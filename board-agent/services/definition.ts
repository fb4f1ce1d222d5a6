// How a shipped release is started, with no host and no agent. Only its user can read the file, and no secret goes
// anywhere else: not into a unit, a crontab or a command line.
import { existsSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { writeWholeAsync } from '../../shared/write.ts';
import type { Spec } from '../jobs/shell.ts';
import { flush, readStored } from '../releases/stored.ts';
import { ownerOf, servicePath } from './place.ts';

/** These belong to one login, or to one start of the agent. */
const PASSING =
  /^(SSH_|XDG_(SESSION|RUNTIME)|DBUS_|MOSS_(JOB|OWNER)$|(OLD)?PWD$|SHLVL$|_$|INVOCATION_ID$|JOURNAL_STREAM$)/;

export const definitionFile = (home: string, tree: string): string =>
  servicePath(home, 'definitions', `${tree}.json`);

export const lasting = (env: NodeJS.ProcessEnv): Record<string, string> =>
  Object.fromEntries(
    Object.entries(env).flatMap(([name, value = '']) => (PASSING.test(name) ? [] : [[name, value]])),
  );

/** Only `local` sends an environment. It is a person's whole shell, so it is never stored. */
export const isLocal = (baseEnv: Record<string, string>): boolean => Object.keys(baseEnv).length > 0;

export async function writeDefinition(home: string, tree: string, job: Spec): Promise<void> {
  // At boot there is no login, and the service must find what the check found, such as its PATH.
  const baseEnv = isLocal(job.baseEnv) ? {} : lasting(process.env);
  const spec: Spec = { ...job, baseEnv, owner: ownerOf(home), hasInput: false };
  const file = definitionFile(home, tree);
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  const text = JSON.stringify({ version: 1, spec });
  await writeWholeAsync(file, text, { mode: 0o600, flush: true, draft: `${file}.new` });
  await Promise.all([dirname(file), servicePath(home)].map(flush));
}

export function readDefinition(home: string, tree: string): Spec {
  const file = definitionFile(home, tree);
  const stored = readStored<{ spec: Spec }>(file);
  if (stored) return stored.spec;
  throw new Error(`${file} is missing. Ship the release again.`);
}

/** Whether two trees are built and started by the same commands, with the same variables. */
export function runAlike(home: string, one: string, other: string): boolean {
  function commandsOf(tree: string): unknown[] {
    const { command, env, source, build, overlay, measurement } = readDefinition(home, tree);
    const processes = measurement?.processes.map((part) => [part.name, part.command]);
    return [command, env, source, build, overlay, processes, measurement?.before, measurement?.ready];
  }
  return existsSync(definitionFile(home, one)) && isDeepStrictEqual(commandsOf(one), commandsOf(other));
}
