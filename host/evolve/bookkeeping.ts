// The stages that keep the backlog and the branch in step. A person may edit either at any moment.
import { editBacklog, isUnfinished, itemIn, loadBacklog, titleOf } from './backlog.ts';
import { Copy } from './copy.ts';
import type { Candidate, Happening, Setback } from './machine.ts';
import { tell, type Workshop } from './workshop.ts';

async function markDone({ branch: { repository } }: Workshop, id: number): Promise<void> {
  const draft = await editBacklog(repository.root, (backlog) => {
    const item = itemIn(backlog, id);
    const { draft: last } = item;
    Object.assign(item, { state: 'done', note: undefined, draft: undefined });
    return last;
  });
  if (draft) new Copy(repository, draft.folder).delete();
}

/** An item whose commit landed just before a crash is done. */
export async function choose(shop: Workshop): Promise<Happening> {
  const { branch } = shop;
  for (const item of loadBacklog(branch.repository.root).items.filter(isUnfinished)) {
    if (item.commit === undefined || !(await branch.hasLanded(item.commit))) return { type: 'chosen', item };
    await markDone(shop, item.id);
  }
  return { type: 'chosen', item: undefined };
}

export async function commit(shop: Workshop, candidate: Candidate): Promise<Happening> {
  const { branch } = shop;
  const { id, task } = candidate.item;
  const isStillWanted = await editBacklog(branch.repository.root, (backlog) => {
    const item = itemIn(backlog, id);
    if (item.state !== 'open' || item.task !== task) return false;
    item.commit = candidate.commit;
    return true;
  });
  if (!isStillWanted || !(await branch.moveTo(candidate))) {
    tell(
      shop,
      `Item ${id} was not committed: ${isStillWanted ? branch.name : 'the item'} changed meanwhile.`,
    );
    return { type: 'overtaken' };
  }
  await markDone(shop, id);
  tell(shop, `Committed ${candidate.commit.slice(0, 8)} to ${branch.name}: ${titleOf(candidate.item)}`);
  return { type: 'passed' };
}

export async function noteSetback(shop: Workshop, { item: { id }, change }: Setback): Promise<Happening> {
  await editBacklog(shop.branch.repository.root, (backlog) => {
    const item = itemIn(backlog, id);
    if (item.state === 'open') Object.assign(item, change);
  });
  if (change.state === 'open') tell(shop, `Item ${id} fell short. ${change.note}`);
  return { type: 'passed' };
}
