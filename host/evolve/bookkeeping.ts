// The stages that keep the backlog and the branch in step. A person may edit either at any moment.
import { editBacklog, isUnfinished, itemIn, loadBacklog, titleOf } from './backlog.ts';
import { Copy } from './copy.ts';
import type { Candidate, EvolveEvent, ItemFailure } from './machine.ts';
import { tell, type EvolveContext } from './context.ts';

async function markDone({ branch: { repository } }: EvolveContext, id: number): Promise<void> {
  const draft = await editBacklog(repository.root, (backlog) => {
    const item = itemIn(backlog, id);
    const { draft: last } = item;
    Object.assign(item, { state: 'done', note: undefined, draft: undefined });
    return last;
  });
  if (draft) new Copy(repository, draft.folder).delete();
}

/** An item whose commit landed just before a crash is done. */
export async function choose(context: EvolveContext): Promise<EvolveEvent> {
  const { branch } = context;
  for (const item of loadBacklog(branch.repository.root).items.filter(isUnfinished)) {
    if (item.commit === undefined || !(await branch.hasLanded(item.commit))) return { type: 'chosen', item };
    await markDone(context, item.id);
  }
  return { type: 'chosen', item: undefined };
}

export async function commit(context: EvolveContext, candidate: Candidate): Promise<EvolveEvent> {
  const { branch } = context;
  const { id, task } = candidate.item;
  const isStillWanted = await editBacklog(branch.repository.root, (backlog) => {
    const item = itemIn(backlog, id);
    if (item.state !== 'open' || item.task !== task) return false;
    item.commit = candidate.commit;
    return true;
  });
  if (!isStillWanted || !(await branch.moveTo(candidate))) {
    tell(
      context,
      `Item ${id} was not committed: ${isStillWanted ? branch.name : 'the item'} changed meanwhile.`,
    );
    return { type: 'overtaken' };
  }
  await markDone(context, id);
  tell(context, `Committed ${candidate.commit.slice(0, 8)} to ${branch.name}: ${titleOf(candidate.item)}`);
  return { type: 'passed' };
}

export async function noteSetback(
  context: EvolveContext,
  { item: { id }, change }: ItemFailure,
): Promise<EvolveEvent> {
  await editBacklog(context.branch.repository.root, (backlog) => {
    const item = itemIn(backlog, id);
    if (item.state === 'open') Object.assign(item, change);
  });
  if (change.state === 'open') tell(context, `Item ${id} fell short. ${change.note}`);
  return { type: 'passed' };
}
