import { Exit, MossError } from '../../../shared/error.ts';
import type { DeviceResult } from '../../device/fleet/each.ts';
import { type FleetOptions, probeFleet } from '../../device/fleet/fleet.ts';
import {
  type ProbeName,
  type ProbeOptions,
  type Reports,
  parseProbeName,
} from '../../device/fleet/probes.ts';
import { type Selector, selectDevices } from '../../device/registry/select.ts';
import type { DeviceContext } from './board.ts';

export { DEFAULT_CONCURRENCY } from '../../device/fleet/each.ts';
export { FLEET_TIMEOUT_MS } from '../../device/fleet/fleet.ts';
export { PROBE_NAMES } from '../../device/fleet/probes.ts';

/** Without a selector, it is about every registered board. */
export interface FleetInput extends Selector, Pick<FleetOptions, 'concurrency' | 'timeoutMs'> {}

/** Asks many boards one read-only question. A board that cannot answer has an error in place of its data. */
export async function askFleet(
  input: FleetInput & ProbeOptions & { probe: string },
  context: DeviceContext & { onCount?: (done: number, total: number) => void },
): Promise<{ name: ProbeName; results: DeviceResult<Reports[ProbeName]>[] }> {
  const { path, maxBytes, concurrency, timeoutMs } = input;
  const name = parseProbeName(input.probe);
  if (name === 'file_read' && path === undefined) {
    throw new MossError(Exit.usage, 'file_read needs a path.', {
      next: 'moss device fleet file_read /etc/version',
    });
  }
  if (!name.startsWith('file_') && path !== undefined) {
    throw new MossError(Exit.usage, `${name} takes no path.`, {
      next: 'Choose boards with --devices or --label.',
    });
  }
  const ids = await selectDevices(input, { fallback: 'all' });
  let done = 0;
  const onDone = (): void => context.onCount?.(++done, ids.length);
  return {
    name,
    results: await probeFleet(ids, name, { ...context, path, maxBytes, concurrency, timeoutMs, onDone }),
  };
}
