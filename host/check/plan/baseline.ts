// What `--baseline` names: a git revision, a stored run, or a file.
import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Check } from '../../../shared/check/check.ts';
import { refuse } from '../../../shared/error.ts';
import { LOCAL } from '../../device/registry/device.ts';
import type { Baseline } from '../../ledger/events/plan.ts';
import { findRun, runIds, type StoredRun, storedRuns } from '../../ledger/store.ts';
import { boundedBy } from '../compare/objective.ts';
import { findRevision } from '../compare/revision.ts';
import { DEFAULT_THRESHOLD_PERCENT, LOOKS } from '../compare/statistics.ts';
import { baselineIn, figuresIn, readExport, type StoredBaseline } from '../compare/stored.ts';
import type { PlanOptions } from './options.ts';

export interface Subject {
  workspace: string;
  check: Check;
  devices: string[];
  profile?: boolean;
}

const SHORTEST_RUN_NAME = 4;
/** Against one stored run: one run, and four more if that looks worse. */
const LOOKS_AT_ONE = [1, 5];

const inRun = ({ record, entries }: StoredRun): StoredBaseline => baselineIn({ ...record, events: entries });

function runNamed({ workspace, check }: Subject, name: string): StoredBaseline | undefined {
  const wanted = name.toLowerCase();
  if (wanted === 'latest') {
    for (const run of storedRuns(workspace, { kind: ['check'] }, () => {})) {
      const { goal, verdict, variants, shard } = run.record;
      if (
        goal === check.name &&
        (verdict === 'pass' || verdict === 'fail') &&
        variants.length === 0 &&
        !shard
      )
        return inRun(run);
    }
    return undefined;
  }
  const fits = (id: string): boolean => id.startsWith(wanted) || id.endsWith(wanted);
  const isRun = wanted.length >= SHORTEST_RUN_NAME && runIds(workspace).some(fits);
  return isRun ? inRun(findRun(workspace, name)) : undefined;
}

function storedNamed(subject: Subject, name: string): StoredBaseline {
  const { workspace, check } = subject;
  const path = resolve(workspace, name);
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats && !stats.isDirectory()) return readExport(path, check.name);
  const run = runNamed(subject, name);
  if (run) return run;
  if (name.toLowerCase() === 'latest')
    refuse(`The check "${check.name}" has no run yet.`, 'Run it once without --baseline.');
  return refuse(
    `The baseline "${name}" is no git revision, stored run or file here.`,
    'See "git log --oneline" and "moss runs". A shallow clone must fetch the revision first.',
  );
}

export function findBaseline(
  subject: Subject,
  { baseline, threshold, repeat, set = {} }: PlanOptions & { baseline: string },
): Baseline {
  const { check, devices } = subject;
  const name = baseline.trim();
  const thresholdPercent = threshold ?? DEFAULT_THRESHOLD_PERCENT;
  const figures = boundedBy(check);
  if (name === '')
    refuse('The baseline has no name.', 'Name a git revision, a stored run or its JSON export.');
  if (figures.length === 0) {
    refuse(
      'No criterion says which way a figure is better, so nothing can be compared.',
      'Add one with > or <.',
    );
  }
  const revision = findRevision(check, name);
  if (!revision) {
    const run = storedNamed(subject, name);
    const { stored, notes } = figuresIn(run, subject);
    const runs = Math.min(Math.max(...LOOKS), ...stored.map(({ values }) => values.length));
    const looks = repeat === undefined && runs === 1 ? LOOKS_AT_ONE : [repeat ?? runs];
    const kept = figures.filter(({ metric }) => stored.some((one) => one.metric === metric));
    return {
      label: `run ${run.runId}`,
      runId: run.runId,
      thresholdPercent,
      figures: kept,
      looks,
      stored,
      notes,
    };
  }
  if (runNamed(subject, name))
    refuse(
      `"${name}" is both a git revision and a stored run.`,
      "Give the commit's whole hash, or the run's whole id.",
    );
  if (check.attach)
    refuse(
      'A check with "attach" measures what is running, and so cannot measure a revision.',
      'Name a stored run.',
    );
  if (check.deploy === undefined && devices.some((device) => device !== LOCAL)) {
    refuse(
      'The check deploys nothing, so both builds would be the same files on the board.',
      'Add "deploy:", or name a stored run.',
    );
  }
  if (repeat === 1)
    refuse('One run of each build cannot show noise.', 'Leave out --repeat, or give at least 2.');
  const short = revision.sha.slice(0, 12);
  const label = revision.sha.startsWith(name) ? `commit ${short}` : `${name} (${short})`;
  return {
    label,
    thresholdPercent,
    figures,
    looks: repeat === undefined ? LOOKS : [repeat],
    revision: { ...revision, set: Object.keys(set) },
    notes: [],
  };
}
