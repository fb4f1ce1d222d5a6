// Which release of each app runs where.
import type { ServiceStatus__Output } from '../../../shared/generated/moss/board/v1/ServiceStatus.ts';
import { Services } from '../../../shared/service-wire.ts';
import { type DeviceResult, mapDevices } from '../../device/fleet/each.ts';
import { patiently } from '../../device/fleet/fleet.ts';
import { listDevices } from '../../device/registry/registry.ts';
import { selectDevices } from '../../device/registry/select.ts';
import { type DeviceContext, withBoard } from './board.ts';
import type { FleetInput } from './fleet.ts';

export interface App {
  device: string;
  name: string;
  /** Null where the board cannot read its record of the app. */
  release: number | null;
  digest: string | null;
  /** A service that waits for its next start is `stopped`, and `detail` says so. */
  state: 'running' | 'stopped' | 'failed';
  /** How often this release was started again after it had ended by itself. */
  restarts: number;
  /** When it came into this state, by this machine's clock, since a board's date may be wrong. */
  since: number | null;
  /** For how long a running service has printed no line. One that hangs is `running` still. */
  silentMs: number | null;
  detail: string;
  /** The release has not been confirmed yet. */
  onTrial: boolean;
  /** Null for an app that was deployed, and not shipped: nothing starts that again. */
  supervisor: string | null;
  startsAtBoot: boolean;
  /** Why it does not start at boot, and what to type. */
  bootAdvice: string | null;
  /** Says which files of a shipped release are no longer those that passed. */
  changes: string | null;
  /** The shipment. */
  run: string | null;
}

const STATES = { RUNNING: 'running', STOPPED: 'stopped', RESTARTING: 'stopped', FAILED: 'failed' } as const;

export function appOf(device: string, status: ServiceStatus__Output): App {
  const { name, release, state, restarts, sinceMs, detail, startsAtBoot } = status;
  return {
    device,
    name,
    release: release?.number ?? null,
    digest: release?.digest ?? null,
    state: STATES[state],
    restarts,
    since: sinceMs === undefined ? null : Math.round(Date.now() - sinceMs),
    silentMs: status.silentMs === undefined ? null : Math.round(status.silentMs),
    detail: state === 'RESTARTING' ? `${detail} It will be started again.`.trim() : detail,
    onTrial: status.isOnProbation,
    supervisor: status.supervisor || null,
    startsAtBoot,
    bootAdvice: status.bootAdvice || null,
    changes: status.changes || null,
    run: status.run || null,
  };
}

/** Without a selector it asks every registered board, or `local` if there is none. */
export async function listApps(input: FleetInput, context: DeviceContext): Promise<DeviceResult<App[]>[]> {
  const isBare = listDevices().length === 0;
  const ids = await selectDevices(input, { fallback: isBare ? 'local' : 'all' });
  const ask = (id: string): Promise<App[]> =>
    patiently(id, { ...context, timeoutMs: input.timeoutMs }, (bounded) =>
      withBoard(id, bounded, async (board) => {
        const { services } = await board.call(Services.List, {}, { signal: bounded.signal });
        return services.map((status) => appOf(id, status));
      }),
    );
  return mapDevices(ids, ask, { concurrency: input.concurrency, signal: context.signal });
}
