// The usual size and ten times that. Time and the host's peak memory may grow no faster than the work.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { newUser } from '../../test/support/moss.ts';
import { FLEET_INFO, fleetOf } from './commands.ts';
import { changeOneFile, DEPLOY, writeTree } from './deploys.ts';
import { moss, type Lab } from './lab.ts';
import { storeRuns } from './stored-runs.ts';
import { costOf, median, type Comparison, type Place } from './timing.ts';
import { ASK, openDesk, reading } from './turns.ts';

const ROUNDS = 3;
const FACTOR = 10;

interface Trial {
  place: Place;
  command: string[];
  beforeEach?: () => void;
}

async function cost({ place, command, beforeEach }: Trial): Promise<{ ms: number; mb: number }> {
  const costs = [];
  while (costs.length <= ROUNDS) {
    beforeEach?.();
    costs.push(await costOf(place, command));
  }
  const warm = costs.slice(1);
  return { ms: median(warm.map(({ ms }) => ms)), mb: median(warm.map(({ mb }) => mb)) };
}

async function grow(
  what: string,
  usual: number,
  prepare: (size: number) => Trial | Promise<Trial>,
): Promise<Comparison[]> {
  const [small, large] = [await cost(await prepare(usual)), await cost(await prepare(usual * FACTOR))];
  const row = {
    work: `${(usual * FACTOR).toLocaleString('en')} ${what}`,
    peerName: usual.toLocaleString('en'),
    target: FACTOR,
  };
  return [
    { ...row, unit: 'ms', moss: large.ms, peer: small.ms },
    { ...row, unit: 'MB', moss: large.mb, peer: small.mb },
  ];
}

export async function growth(lab: Lab): Promise<Comparison[]> {
  const withRuns = new Map<number, Place>();
  function listing(size: number): Trial {
    const place = withRuns.get(size) ?? newUser();
    if (!withRuns.has(size)) storeRuns(place.workspace, size);
    withRuns.set(size, place);
    return { place, command: moss('runs', '--json') };
  }
  return [
    ...(await grow('devices, fleet info', 20, (size) => ({
      place: fleetOf(lab, size),
      command: FLEET_INFO,
    }))),
    ...(await grow('files, one changed', 2000, (size) => {
      const place = lab.visitor();
      writeTree(place, size);
      return { place, command: DEPLOY, beforeEach: () => changeOneFile(place) };
    })),
    ...(await grow('turns', 50, async (size) => {
      const desk = await openDesk(size);
      function beforeEach(): void {
        desk.model.requests.length = 0;
        desk.model.script.push(...reading('read_file', size));
      }
      return { place: desk, command: ASK, beforeEach };
    })),
    ...(await grow('runs, all listed', 1000, listing)),
    ...(await grow('runs, listed with no index', 1000, (size) => {
      const trial = listing(size);
      return { ...trial, beforeEach: () => rmSync(join(trial.place.workspace, '.moss/runs/.index.json')) };
    })),
  ];
}
