// Where the reservation's record is kept. Logins cannot read each other's homes, and /var/tmp may be emptied at a
// boot, so each agent keeps one copy in its own folder and one there. Nothing here blocks a measurement's stamps.
import { chmod, lstat, mkdir, open, readdir, readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { shortHash } from '../../shared/agent-folder.ts';
import { Exit, messageOf, MossError } from '../../shared/error.ts';
import { codec } from '../../shared/wire.ts';
import { writeWholeAsync } from '../../shared/write.ts';
import { BOOT_ID } from '../proc.ts';
import { NO_RECORD, type ReservationRecord } from './record.ts';

/** Boards that share a machine, as in tests, each set MOSS_LOCK_DIR. */
export const COMMON_FOLDER = join(process.env.MOSS_LOCK_DIR || '/var/tmp', '.moss-reservations');

const RECORD = codec<ReservationRecord, ReservationRecord>('ReservationRecord');
const LARGEST_BYTES = 2 ** 18;

const ownCopy = (folder: string): string => join(folder, 'reservation.json');

/** A copy that is missing or damaged leaves the others to count. */
async function readCopy(path: string): Promise<ReservationRecord> {
  try {
    const found = await lstat(path);
    if (!found.isFile() || found.size > LARGEST_BYTES) return NO_RECORD;
    const record = RECORD.decode(RECORD.encode(JSON.parse(await readFile(path, 'utf8'))));
    return record.version === NO_RECORD.version ? record : NO_RECORD;
  } catch {
    return NO_RECORD;
  }
}

const newestOf = (copies: ReservationRecord[]): ReservationRecord =>
  copies.reduce((newest, copy) => (copy.serial > newest.serial ? copy : newest), NO_RECORD);

export async function readRecord(folder: string): Promise<ReservationRecord> {
  const names = (await readdir(COMMON_FOLDER).catch(() => [])).filter((name) => name.endsWith('.json'));
  const paths = [ownCopy(folder), ...names.map((name) => join(COMMON_FOLDER, name))];
  const copies = await Promise.all(paths.map(readCopy));
  const newest = newestOf(copies);
  // A login that began counting after /var/tmp was emptied may be far behind another's old copy.
  const ofThisBoot = newestOf(copies.filter(({ bootId }) => bootId === BOOT_ID));
  return ofThisBoot.reservation ? { ...ofThisBoot, serial: newest.serial } : newest;
}

async function writeCopy(path: string, text: string): Promise<void> {
  await writeWholeAsync(path, text, { flush: true, prepare: (draft) => draft.chmod(0o644) });
  // The new name must outlast a power cut too.
  const folder = await open(dirname(path));
  await folder.sync().finally(() => folder.close());
}

async function publish(folder: string, text: string): Promise<void> {
  if (await mkdir(COMMON_FOLDER, { recursive: true })) await chmod(COMMON_FOLDER, 0o1777);
  await writeCopy(join(COMMON_FOLDER, `${process.getuid?.()}-${shortHash(folder)}.json`), text);
}

/** One copy is enough, so that a board with a full home or a read-only root can still be reserved and released. */
export async function writeRecord(folder: string, record: ReservationRecord): Promise<void> {
  const text = JSON.stringify(record);
  const [own, common] = await Promise.allSettled([writeCopy(ownCopy(folder), text), publish(folder, text)]);
  if (own.status === 'fulfilled' || common.status === 'fulfilled') return;
  throw new MossError(Exit.device, `The board could not store its reservation: ${messageOf(own.reason)}`, {
    next: `Log in with ssh, and see that ${folder} can be written and has room.`,
  });
}
