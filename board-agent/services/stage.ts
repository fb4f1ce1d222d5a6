// The first step of a shipment: its files, in a new tree that nothing runs in yet.
import { basename } from 'node:path';
import { Exit, MossError, refuse } from '../../shared/error.ts';
import type { ShipmentTarget__Output } from '../../shared/generated/moss/board/v1/ShipmentTarget.ts';
import { HAS_PROC } from '../proc.ts';
import { treePath } from '../releases/app.ts';
import { receiveRelease } from '../releases/release.ts';
import { removeTrees } from '../releases/release-tree.ts';
import type { Visit } from '../releases/switch.ts';
import { addShipment, findShipment, isUnderWay, readShipments } from './shipments.ts';

const KEPT_RELEASES = 5;
const PROBATION_MS = 120_000;

export function requireNoShipment(home: string): void {
  const open = readShipments(home).find(isUnderWay);
  if (!open) return;
  const { number, shipped } = open.release;
  throw new MossError(
    Exit.device,
    `Release ${number} of ${basename(home)} is being shipped by run ${shipped.run}.`,
    {
      next: 'Try again when that has ended.',
    },
  );
}

/** Gives the release's folder. */
export async function stage(visit: Visit, target: ShipmentTarget__Output): Promise<string> {
  const { home } = visit;
  const { id, run, workspace } = target;
  if (!HAS_PROC) refuse('Shipping a service needs Linux.');
  if (!id) refuse('A shipment needs an id.');
  const known = findShipment(home, id);
  if (known) return treePath(home, known.release.shipped.tree);
  requireNoShipment(home);
  const received = await receiveRelease(visit, { willBuild: true }, (digest, { lastNumber }) => {
    if (digest === target.digest)
      return { number: lastNumber + 1, digest, start: '', health: '', healthTimeoutMs: 0 };
    return refuse('These files are not the build that passed.', 'Check them again, and ship that run.');
  });
  const { release, tree, idle } = received;
  const warnings = [...(await removeTrees(home, idle)), ...(await received.prune(true))];
  for (const note of warnings) visit.tell({ note });
  await addShipment(home, {
    stage: 'STAGED',
    release: { ...release, shipped: { id, run, tree } },
    workspace,
    keep: target.keep || KEPT_RELEASES,
    probationMs: target.probationMs || PROBATION_MS,
    reason: '',
  });
  return treePath(home, tree);
}
