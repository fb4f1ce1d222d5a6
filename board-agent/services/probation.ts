// A shipment from its job's start to its end: confirmed, or back at the release before.
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { formatDuration } from '../../shared/duration.ts';
import { messageOf } from '../../shared/error.ts';
import type { End } from '../jobs/end.ts';
import { cwdOf, type Spec } from '../jobs/shell.ts';
import type { JobTable } from '../jobs/table.ts';
import { takeLock } from '../lock.ts';
import { markOf } from '../proc.ts';
import { readApp, treePath } from '../releases/app.ts';
import { appHome } from '../releases/home.ts';
import { displace, startAgain } from '../releases/switch.ts';
import { Runner } from '../releases/trial.ts';
import { shareLargeFiles } from './as-built.ts';
import { holdService, type Hold } from './control.ts';
import { writeDefinition } from './definition.ts';
import type { Peer } from './peer.ts';
import { dataPath } from './place.ts';
import { changeShipment, endOfTrial, findShipment, isFinal, shipmentChanges, takeBack } from './shipments.ts';
import { beginBuild, finishBuild, forgetDefinitions } from './trees.ts';

/** An agent of another version may confirm it, and tells only the disk. */
const LOOK_MS = 250;

/** Resolves once the app's last shipment has no more to do. */
export async function outwaitProbation(home: string, signal: AbortSignal): Promise<void> {
  (await takeLock(`probation ${home}`, { signal }))();
}

/** The job's spec, as the service gets it too. */
export function withDataFolder(spec: Spec, agentFolder: string): Spec {
  const app = spec.measurement?.shipment?.app;
  if (app === undefined) return spec;
  return { ...spec, env: { ...spec.env, MOSS_DATA_DIR: dataPath(appHome(agentFolder, app)) } };
}

export class Probation {
  readonly #spec: Spec;
  readonly #home: string;
  readonly #id: string;
  readonly #runner: Runner;
  #tree = '';
  #unlock: (() => void) | undefined;
  #hold: Hold | undefined;
  #hasStoppedCommand = false;

  constructor(spec: Spec, { app, id }: { app: string; id: string }, jobs: JobTable) {
    this.#spec = spec;
    this.#id = id;
    this.#home = appHome(jobs.store.agentFolder, app);
    this.#runner = new Runner(jobs, this.#home, spec.baseEnv);
  }

  /** Before the build. Throws a sentence for the user. */
  async begin(): Promise<void> {
    const [home, spec] = [this.#home, this.#spec];
    this.#unlock = await takeLock(`probation ${home}`);
    const job = { id: spec.id, agent: markOf(process.pid) };
    const record = await changeShipment(home, this.#id, ({ stage }) =>
      stage === 'STAGED' ? { stage: 'BUILDING', job } : {},
    );
    if (record?.stage !== 'BUILDING' || record.job?.id !== spec.id)
      throw new Error(`The release is not waiting to be tried. ${record?.reason ?? ''}`.trim());
    this.#tree = record.release.shipped.tree;
    if (cwdOf(spec) !== treePath(home, this.#tree))
      throw new Error("The job is not in the release's folder.");
    if (!spec.measurement?.durationMs || spec.measurement.attach || spec.measurement.profile)
      throw new Error(
        'A service is judged over a timed interval, of a workload that moss starts, with no profile.',
      );
    mkdirSync(dataPath(home), { recursive: true });
    await beginBuild(home, this.#tree);
  }

  /** Once the way is made: the supervisor, and the tree that it is to start. */
  get trial(): { peer: Peer; tree: string } | undefined {
    return this.#hold && { peer: this.#hold.peer, tree: this.#tree };
  }

  /** After a good build: stops what ran before. */
  async makeWay(): Promise<void> {
    const [home, tree] = [this.#home, this.#tree];
    await Promise.all([finishBuild(home, tree), writeDefinition(home, tree, this.#spec)]);
    const record = await changeShipment(home, this.#id, () => ({ stage: 'TRYING' }));
    if (record?.stage !== 'TRYING') throw new Error(record?.reason);
    this.#hold = await holdService(home, this.#spec.baseEnv);
    this.#hasStoppedCommand = await displace({ home, runner: this.#runner }, readApp(home));
  }

  /** Before the job's end is known to any host. */
  async judge({ kind, reason }: End): Promise<void> {
    if (!this.#tree) return;
    if (kind === 'COMPLETED') await changeShipment(this.#home, this.#id, () => ({ stage: 'MEASURED' }));
    else await takeBack(this.#home, this.#id, reason);
  }

  /** Waits for the host's word, and then leaves the right release running. */
  async conclude(): Promise<void> {
    try {
      if (this.#tree) await takeBack(this.#home, this.#id, await this.#outwait());
    } finally {
      // Even with a record that cannot be written: the supervisor goes by app.json.
      await this.#letGo().finally(this.#unlock);
    }
  }

  /** Gives why the release must go, unless its shipment is final by then. */
  async #outwait(): Promise<string> {
    const home = this.#home;
    const record = findShipment(home, this.#id);
    if (record?.stage !== 'MEASURED' || !this.#hold) return 'Its trial could not be recorded.';
    const { peer } = this.#hold;
    const over = new AbortController();
    const { signal } = over;
    const decided = async (): Promise<string> => {
      for (let now = findShipment(home, this.#id); now && !isFinal(now); now = findShipment(home, this.#id)) {
        const end = endOfTrial(home, this.#tree);
        if (end) return end;
        await once(shipmentChanges, home, { signal: AbortSignal.timeout(LOOK_MS) }).catch(() =>
          signal.throwIfAborted(),
        );
      }
      return '';
    };
    return Promise.race([
      decided().catch(messageOf),
      setTimeout(record.probationMs, `No host confirmed it within ${formatDuration(record.probationMs)}.`, {
        signal,
      }),
      peer.closed.then(() => "The service's supervisor ended before the release was confirmed."),
    ]).finally(() => over.abort());
  }

  async #letGo(): Promise<void> {
    const home = this.#home;
    const isBack = readApp(home).tree !== this.#tree;
    await this.#hold?.release(isBack);
    if (isBack && this.#hasStoppedCommand) await startAgain({ home, runner: this.#runner }, readApp(home));
    forgetDefinitions(home);
    // It only saves room.
    if (!isBack) await shareLargeFiles(home).catch(() => {});
  }
}
