// What moss has found out before the first turn, so that the model need not spend turns on it.
import { statSync } from 'node:fs';
import { formatBytes } from '../../shared/size.ts';
import { plural } from '../../shared/text.ts';
import { fit } from '../check/for-model/fit.ts';
import { reportRound } from '../check/for-model/round.ts';
import { baselineCriterion } from '../check/same/terms.ts';
import { entriesOf, type Entry } from '../ledger/events.ts';
import type { Run } from '../ledger/run.ts';
import { displayPath, resolvePath } from '../tools/files/path.ts';
import { filesUnder } from '../workspace/walk.ts';
import { untouchedRound } from './baseline.ts';
import type { Terms } from './terms.ts';

const LONGEST_FACTS = 1200;
const MOST_FILES = 60;

function boardsIn(entries: readonly Entry[]): string[] {
  const boards = new Map(
    entriesOf(entries, 'measurement_prepared').map(({ device, board }) => [device, board]),
  );
  return [...boards].map(([device, { model, arch, cores, memoryBytes, os, kernel }]) => {
    const facts = [model, arch, plural(cores, 'core'), `${formatBytes(memoryBytes)} of memory`, os];
    return `Board ${device}: ${facts.filter(Boolean).join(', ')}, kernel ${kernel}.`;
  });
}

/** Those that are deployed come first, and of those the ones nearest the top. */
async function filesOf({ goal, seals: { workspace } }: Terms): Promise<string[]> {
  const deployed = [goal.check?.deploy ?? []].flat().map((path) => resolvePath(workspace, path));
  const rankOf = (path: string): number =>
    (deployed.some((root) => path.startsWith(root)) ? 0 : 1000) + path.split(/[\\/]/).length;
  const ranked = (await filesUnder(workspace, workspace)).map((path) => ({ path, rank: rankOf(path) }));
  return ranked
    .sort((a, b) => a.rank - b.rank)
    .map(({ path }, index) => {
      const size = index < MOST_FILES ? statSync(path, { throwIfNoEntry: false })?.size : undefined;
      return `- ${displayPath(workspace, path)}${size === undefined ? '' : ` (${formatBytes(size)})`}`;
    });
}

export async function openingOf(run: Run, terms: Terms): Promise<string[]> {
  const facts = [
    { lines: boardsIn(run.entries) },
    { head: 'Files in the workspace:', lines: await filesOf(terms) },
  ];
  const untouched = untouchedRound(run.entries);
  const closing =
    untouched && baselineCriterion(untouched.round.check) !== undefined
      ? [
          'This build is the baseline, so a bound that names the baseline has no result here. That is no fault.',
        ]
      : [];
  const measured = untouched
    ? `moss has measured the untouched build, briefly:\n${reportRound(run, untouched, closing)}`
    : '';
  return [fit(facts, LONGEST_FACTS), measured].filter(Boolean);
}
