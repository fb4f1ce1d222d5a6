// A shipment as a run of its own: its start, and its resumption.
import { refuse } from '../../shared/error.ts';
import { originOf, ownCheck } from '../check/evidence/signature.ts';
import { finish } from '../check/run.ts';
import type { Build } from '../device/deploy/build.ts';
import { lastEntry, type Listener } from '../ledger/events.ts';
import type { Shipment } from '../ledger/events/ship.ts';
import type { Gate, RunRecord } from '../ledger/record.ts';
import { Run } from '../ledger/run.ts';
import type { StoredRun } from '../ledger/store.ts';
import { requireBuild } from './build.ts';
import { leftOut } from './live-check.ts';
import { shipmentIn } from './outcome.ts';
import { type Rollout, rollOut } from './rollout.ts';

type Controls = Pick<Rollout, 'signal' | 'prompt' | 'patienceMs'> & { listener?: Listener };

/** The signature covers what is put where, beside the commands. */
const subjectOf = (runId: string, { name, digest, unjudged }: Shipment): string =>
  JSON.stringify([runId, name, digest, unjudged]);

function unjudgedGate(shipment: Shipment): Gate[] {
  const names = leftOut(shipment).map((text) => `"${text}"`);
  if (names.length === 0) return [];
  const reason = `Not judged on the live service: ${names.join(', ')}. For that, only run ${shipment.source} speaks.`;
  return [{ gate: 'ship', kind: 'unjudged', reason }];
}

/** `caveats` are what a reader of the pass had to know, and so must a reader of the shipment. */
export async function startShipment(
  workspace: string,
  shipment: Shipment,
  { build, commit, caveats }: Pick<RunRecord, 'commit'> & { build: Build; caveats: Gate[] },
  { listener, ...controls }: Controls,
): Promise<RunRecord> {
  const start = {
    kind: 'ship',
    goal: shipment.name,
    authority: 'user',
    commit: commit ?? undefined,
  } as const;
  const run = Run.start(workspace, start, listener);
  async function begin(): Promise<RunRecord> {
    run.append({
      type: 'shipment_planned',
      ...shipment,
      origin: await originOf(subjectOf(run.id, shipment), shipment),
    });
    for (const gate of [...caveats, ...unjudgedGate(shipment)]) run.append({ type: 'gate', ...gate });
    const { passEnv = [] } = shipment.check;
    if (passEnv.length > 0) {
      const text = `Each board stores ${passEnv.join(', ')} (passEnv:), so that it can start the service by itself.`;
      run.append({ type: 'notice', text });
    }
    return rollOut({ run, shipment, build: async () => build, ...controls });
  }
  return finish(run, begin, controls);
}

/** A verdict is never taken twice: a shipment that has one for each board is returned as it is. */
export async function continueShipment(
  workspace: string,
  { id, entries, record }: StoredRun,
  { listener, ...controls }: Controls,
): Promise<RunRecord> {
  const logged = lastEntry(entries, 'shipment_planned');
  if (!logged) refuse(`Run ${id} holds no shipment to go on with.`, 'moss ship');
  if (record.verdict !== null && shipmentIn(entries)?.isOpen === false) return record;
  const check = await ownCheck(subjectOf(id, logged), logged);
  if (!check) {
    refuse(
      `Run ${id} would run commands on boards, and either another user began it or its secrets are not stored.`,
      'Measure anew with moss check, and then: moss ship',
    );
  }
  const shipment = { ...logged, check };
  let scanning: Promise<Build> | undefined;
  // Only a new trial needs the files, so an edit meanwhile keeps no open one from its end.
  const build = (): Promise<Build> =>
    (scanning ??= requireBuild(workspace, { ...shipment, commit: record.commit }, controls.signal));
  const run = Run.resume(workspace, id, listener);
  return finish(run, () => rollOut({ run, shipment, build, ...controls }), controls);
}
