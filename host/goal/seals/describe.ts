import { basename } from 'node:path';
import { displayPath } from '../../tools/files/path.ts';
import type { Breach } from './inspect.ts';
import type { SealedFile, SealReason, Seals } from './seal.ts';

const MOST_NAMED = 5;

export function nameSome(names: string[]): string {
  const more = names.length - MOST_NAMED;
  return names.slice(0, MOST_NAMED).join(', ') + (more > 0 ? ` and ${more} more` : '');
}

const holdsSomething = ({ digest, link, part }: SealedFile): boolean =>
  link !== undefined || (digest !== null && (part?.held.some((value) => value !== 'null') ?? true));

/** One line for each reason, for the user and the model alike. The holdout's files are not named. */
export function describeSeals({ workspace, files, closed }: Seals): string[] {
  const names = new Map<SealReason, string[]>();
  for (const file of files) {
    if (file.why === 'holdout' || !holdsSomething(file)) continue;
    const list = names.get(file.why) ?? [];
    const part = file.why === 'bound' ? ' (the bounds in it)' : ' (what runs the tests)';
    const name = file.of
      ? basename(file.of.path)
      : displayPath(workspace, file.path) + (file.part ? part : '');
    if (list.at(-1) !== name) list.push(name);
    names.set(file.why, list);
  }
  const empty = closed.filter(({ why, present }) => why === 'protected' && present.length === 0);
  return [
    ...[...names].map(([why, list]) => `${why}: ${nameSome(list)}`),
    ...empty.map(
      ({ glob }) => `protected: nothing matches ${glob.replace('{,/**}', '')} now, and nothing may`,
    ),
    'no new test runner configuration, such as conftest.py or .mocharc',
  ];
}

export function describeBreaches(workspace: string, breaches: Breach[]): string {
  return nameSome(
    breaches.map(
      ({ path, why, how }) => `${why === 'holdout' ? 'a sealed file' : displayPath(workspace, path)} ${how}`,
    ),
  );
}
