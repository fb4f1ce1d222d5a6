// One try at an item: a fresh lane in a copy, and the commit that its files would make.
import { existsSync } from 'node:fs';
import { MossError } from '../../shared/error.ts';
import { maskSecrets } from '../../shared/secrets.ts';
import { lastEntry } from '../ledger/events.ts';
import { withLimits } from '../goal/budget.ts';
import { runChild } from '../goal/child/child.ts';
import { CHILD_BUDGET, enrolChild, storedChild } from '../goal/child/setup.ts';
import { quote } from '../goal/mailbox.ts';
import { drawUpTerms } from '../goal/pursue.ts';
import { editBacklog, itemIn, titleOf } from './backlog.ts';
import { Copy } from './copy.ts';
import type { EvolveEvent, ItemWork } from './machine.ts';
import {
  freshName,
  goalFor,
  laneLimits,
  openCopy,
  refuseIfCutShort,
  tell,
  type EvolveContext,
} from './context.ts';

const PROMPT =
  'You build one item of a backlog, in a copy of the repository. Change only what it needs, and add tests for it. moss reviews your files and commits them itself: do not commit or push. If something is for a person to decide, call task_blocked with the question.';

/** Files that git cannot store fail this try, but do not end the run. */
function treeOf(context: EvolveContext, copy: Copy, base: string): Promise<string | MossError> {
  return copy.snapshot(base, context.litter).catch((error: unknown) => {
    if (error instanceof MossError) return error;
    throw error;
  });
}

/** Starts from the files of the last try, which a failure or a crash left. Resolves to whether there were any. */
async function takeOverDraft(
  context: EvolveContext,
  { item, baseline: { base } }: ItemWork,
  copy: Copy,
): Promise<boolean> {
  const { repository } = context.branch;
  const { draft } = item;
  const earlier =
    draft?.base === base && existsSync(draft.folder) ? new Copy(repository, draft.folder) : undefined;
  const tree = earlier && (await treeOf(context, earlier, base));
  if (typeof tree === 'string') await copy.checkOut(tree);
  await editBacklog(repository.root, (backlog) => {
    itemIn(backlog, item.id).draft = { folder: copy.folder, base };
  });
  if (typeof tree !== 'string') return false;
  earlier?.delete();
  return true;
}

function taskOf({ item: { task, note } }: ItemWork, hasDraft: boolean): string {
  return [
    task,
    ...(hasDraft ? ['The workspace holds the work of an earlier try; git status shows it.'] : []),
    ...(note === undefined ? [] : [`What held it up before:\n${quote(note)}`]),
  ].join('\n\n');
}

function messageOf({ run }: EvolveContext, { item }: ItemWork): string {
  const title = titleOf(item);
  const body = (item.task.startsWith(title) ? item.task.slice(title.length) : item.task).trim();
  const trailers = `Moss-Item: ${item.id}\nMoss-Run: ${run.id}\n`;
  return maskSecrets([title, body, trailers].filter(Boolean).join('\n\n')).replaceAll(/[^\P{Cc}\n\t]/gu, '');
}

export async function build(context: EvolveContext, job: ItemWork): Promise<EvolveEvent> {
  const { agent, run, branch, options } = context;
  const { item, baseline } = job;
  tell(context, `Item ${item.id}${item.failures > 0 ? `, try ${item.failures + 1}` : ''}: ${titleOf(item)}`);
  const name = freshName(context, `item-${item.id}`);
  const copy = await openCopy(context, name, baseline, context.setup);
  const { maxRepairs, maxTurns } = context.budget;
  const budget = withLimits(CHILD_BUDGET, { maxRepairs, maxTurns });
  // Sealed before the draft comes in, which may hold anything.
  const terms = await drawUpTerms(
    enrolChild(run, name),
    copy.folder,
    goalFor(context, item.task, item),
    budget,
  );
  const goal = { ...terms.goal, intent: taskOf(job, await takeOverDraft(context, job, copy)) };
  const lane = { name, task: goal.intent, prompt: PROMPT, limits: laneLimits(context), budget };
  const { record } = await runChild(
    { agent, run },
    { ...lane, acceptance: goal, folder: copy.folder },
    { ...options, terms: { ...terms, goal } },
  );
  refuseIfCutShort(context, record);
  if (record.status === 'blocked') return { type: 'needs_person', reason: record.reason };
  if (record.verdict !== 'pass') {
    const last = lastEntry(storedChild(run.workspace, record.runId)?.entries ?? [], 'command_judged');
    const output = last?.exitCode === 0 ? '' : (last?.output.split('\n').slice(-15).join('\n') ?? '');
    return { type: 'fell_short', reason: `${record.reason}\n${output}`.trim() };
  }
  const tree = await treeOf(context, copy, baseline.base);
  if (typeof tree !== 'string') return { type: 'fell_short', reason: tree.message };
  if (tree === (await branch.repository.text('rev-parse', `${baseline.base}^{tree}`)))
    return { type: 'fell_short', reason: 'The lane changed nothing that git tracks.' };
  return { type: 'built', commit: await branch.makeCommit(tree, baseline.base, messageOf(context, job)) };
}
