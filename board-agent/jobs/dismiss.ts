// Stops what one owner's commands left running, however far it has moved from them.
import type { DismissReply } from '../../shared/generated/moss/board/v1/DismissReply.ts';
import type { DismissRequest__Output } from '../../shared/generated/moss/board/v1/DismissRequest.ts';
import { HAS_PROC } from '../proc.ts';
import { DEFAULT_GRACE_MS, Family, mergeSweeps } from './family.ts';
import { ownerMark } from './owner.ts';
import type { JobTable } from './table.ts';

/** By marks alone, since a process id may belong to another program by now. */
const familyOf = (token: string, owners: string[] = []): Family =>
  new Family({ pid: NaN, startTicks: 0, token, pipes: [], owners: owners.map(ownerMark) });

export async function dismiss(
  table: JobTable,
  { owners, jobs, kept }: DismissRequest__Output,
): Promise<DismissReply> {
  const isOpen = async (id: string): Promise<boolean> =>
    table.store.has(id) && !(await table.endOf(table.store.header(id)));
  const familiesOf = (id: string): Family[] =>
    HAS_PROC && table.store.has(id) ? table.store.lineages(id).map(({ token }) => familyOf(token)) : [];

  const families = [...jobs.flatMap(familiesOf), ...(HAS_PROC ? [familyOf('none', owners)] : [])];
  const names = (): string[] =>
    families.flatMap((family) => family.members('thorough')).map(({ name, pid }) => `${name} (${pid})`);
  const found = new Set(names());
  for (const id of jobs) if (await isOpen(id)) await table.stop(id);
  const sweeps = [];
  for (const family of families) sweeps.push(await family.stop(DEFAULT_GRACE_MS));
  const { survivors } = mergeSweeps(sweeps);

  const running: string[] = [];
  for (const id of kept) {
    if ((await isOpen(id)) || familiesOf(id).some((family) => family.members('thorough').length > 0))
      running.push(id);
  }
  return { stopped: [...found].filter((name) => !survivors.includes(name)), survivors, running };
}
