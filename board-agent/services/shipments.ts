// An app's last shipments, and how each went. app.json alone decides which release stays: this record only tells
// a host, and is put right from app.json whenever it is read.
import { EventEmitter } from 'node:events';
import { mkdirSync } from 'node:fs';
import { takeLock } from '../lock.ts';
import { BOOT_ID, isRunning, type ProcessMark } from '../proc.ts';
import { readApp, switchTo, writeApp, type ShippedRelease } from '../releases/app.ts';
import { readStored, writeStored } from '../releases/stored.ts';
import { runAlike } from './definition.ts';
import { servicePath } from './place.ts';
import { readReport } from './report.ts';

const KEPT = 50;

export interface ShipmentRecord {
  stage: 'STAGED' | 'BUILDING' | 'TRYING' | 'MEASURED' | 'CONFIRMED' | 'TAKEN_BACK';
  release: ShippedRelease;
  workspace: string;
  keep: number;
  probationMs: number;
  reason: string;
  /** From BUILDING on: its job, and the agent that runs it. */
  job?: { id: string; agent: ProcessMark };
}

/** Emits an app's folder when this agent has changed its record. */
export const shipmentChanges = new EventEmitter().setMaxListeners(0);

export const isFinal = ({ stage }: ShipmentRecord): boolean =>
  stage === 'CONFIRMED' || stage === 'TAKEN_BACK';
export const isUnderWay = (record: ShipmentRecord): boolean => !isFinal(record) && record.stage !== 'STAGED';

/** Why each was taken back, for a disk that would not take that. */
const unwritten = new Map<string, string>();

const fileOf = (home: string): string => servicePath(home, 'shipments.json');

function asItStands(home: string, record: ShipmentRecord): ShipmentRecord {
  if (!record.job || isFinal(record)) return record;
  if (readApp(home).releases.some(({ shipped }) => shipped?.id === record.release.shipped.id))
    return { ...record, stage: 'CONFIRMED' };
  const reason = unwritten.get(record.release.shipped.tree);
  if (reason !== undefined) return { ...record, stage: 'TAKEN_BACK', reason };
  if (isRunning(record.job.agent)) return record;
  const cause = record.job.agent.bootId === BOOT_ID ? 'The agent ended' : 'The board rebooted';
  return { ...record, stage: 'TAKEN_BACK', reason: `${cause} before the release was confirmed.` };
}

/** Oldest first. */
export function readShipments(home: string): ShipmentRecord[] {
  const stored = readStored<{ shipments: ShipmentRecord[] }>(fileOf(home))?.shipments ?? [];
  return stored.map((record) => asItStands(home, record));
}

export function findShipment(home: string, id: string): ShipmentRecord | undefined {
  return readShipments(home).find(({ release }) => release.shipped.id === id);
}

async function editShipments(
  home: string,
  edit: (records: ShipmentRecord[]) => ShipmentRecord[] | Promise<ShipmentRecord[]>,
): Promise<void> {
  const unlock = await takeLock(`shipments ${home}`);
  try {
    const shipments = (await edit(readShipments(home))).slice(-KEPT);
    mkdirSync(servicePath(home), { recursive: true, mode: 0o700 });
    await writeStored(fileOf(home), { shipments });
  } finally {
    unlock();
    shipmentChanges.emit(home);
  }
}

export const addShipment = (home: string, record: ShipmentRecord): Promise<void> =>
  editShipments(home, (records) => [...records, record]);

/** A final shipment never changes. Gives the record as it is afterwards. */
export async function changeShipment(
  home: string,
  id: string,
  change: (record: ShipmentRecord) => Partial<ShipmentRecord> | Promise<Partial<ShipmentRecord>>,
): Promise<ShipmentRecord | undefined> {
  const found = findShipment(home, id);
  if (!found || isFinal(found)) return found;
  const changed = async (record: ShipmentRecord): Promise<ShipmentRecord> =>
    record.release.shipped.id !== id || isFinal(record) ? record : { ...record, ...(await change(record)) };
  await editShipments(home, (records) => Promise.all(records.map(changed)));
  return findShipment(home, id);
}

export function takeBack(home: string, id: string, reason: string): Promise<ShipmentRecord | undefined> {
  return changeShipment(home, id, ({ job, release }) => {
    if (job) unwritten.set(release.shipped.tree, reason);
    return { stage: 'TAKEN_BACK', reason };
  }).catch((error: unknown) => {
    const record = findShipment(home, id);
    if (record?.stage === 'TAKEN_BACK') return record;
    throw error;
  });
}

/**
 * Before any other change to the app. It also stores how the earlier ones went, which app.json will not show for
 * ever.
 */
export async function closeShipments(home: string): Promise<void> {
  if (readShipments(home).length === 0) return;
  const reason = 'Another change to the app came before its job had started.';
  await editShipments(home, (records) =>
    records.map((record) =>
      record.stage === 'STAGED' ? { ...record, stage: 'TAKEN_BACK', reason } : record,
    ),
  );
}

/** Why the release on trial is not running, or '' while it is. */
export function endOfTrial(home: string, tree: string): string {
  const report = readReport(home);
  if (report?.tree === tree && report.state === 'RUNNING' && isRunning(report.supervisor)) return '';
  return `The service ended before it was confirmed. ${report?.detail ?? ''}`.trim();
}

/** The one write of app.json is the commit. */
export function confirm(home: string, id: string): Promise<ShipmentRecord | undefined> {
  return changeShipment(home, id, async ({ stage, release, workspace, keep }) => {
    if (stage !== 'MEASURED') return {};
    const { tree } = release.shipped;
    const reason = endOfTrial(home, tree);
    if (reason) return { stage: 'TAKEN_BACK', reason };
    const before = readApp(home);
    // A rollout that is tried again adds no step, so that a rollback reaches something else.
    const last = before.releases.at(-1);
    const isRepeat =
      last?.digest === release.digest && last.shipped && runAlike(home, last.shipped.tree, tree);
    const releases = [...before.releases.slice(0, isRepeat ? -1 : undefined), release].slice(-keep);
    const lastNumber = Math.max(release.number, before.lastNumber);
    await writeApp(home, { workspace, releases, lastNumber, tree, started: null, service: { release } });
    await switchTo(home, tree);
    return { stage: 'CONFIRMED' };
  });
}
