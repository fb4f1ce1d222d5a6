import { Exit, MossError, refuse } from '../../../shared/error.ts';
import { plural } from '../../../shared/text.ts';
import type { Entry } from '../../ledger/events.ts';
import type { Doubt } from '../../ledger/events/conversation.ts';
import type { Run } from '../../ledger/run.ts';
import { changesIn, Checkpoints } from '../../conversation/checkpoint/checkpoints.ts';
import { isInReach, restore, type Restored } from '../../conversation/checkpoint/restore.ts';
import { promptsOf, standing } from '../../conversation/history.ts';
import { isSame } from '../../workspace/file-states.ts';
import { type Change, readStates } from '../../workspace/snapshot.ts';
import { loadSnapshot, saveStates } from '../../workspace/stored-snapshots.ts';

/** What the conversation's work changed from this place in the log onward. */
function changesSince(run: Run, workspace: string, position: number): Map<string, Change> {
  const later = new Set<Entry>(run.entries.slice(position));
  const changes = changesIn(
    workspace,
    standing(run.entries).filter((entry) => later.has(entry)),
  );
  if (changes) return changes;
  throw new MossError(
    Exit.unproven,
    'A checkpoint of this stretch could not be saved, so its files cannot be put back.',
    {
      next: `moss sessions rewind ${run.id} --keep-files`,
    },
  );
}

export interface GoBackOptions {
  workspace?: string;
  /** Whether to overwrite or delete these files, which may hold the user's work. Without it they are left. */
  confirm?: (doubts: Doubt[]) => Promise<boolean>;
}

function doubtsNow(workspace: string, changes: Map<string, Change>): Doubt[] {
  return [...readStates(workspace, changes.keys())].flatMap(([path, now]) => {
    const change = changes.get(path);
    // `restore` never overwrites a file that has no saved copy, so there is no need to ask.
    if (!change || now.kind === 'absent' || [now, change.before].some(({ kind }) => kind === 'uncopied'))
      return [];
    if (isSame(now, change.before) || !isInReach(workspace, path)) return [];
    const reason = isSame(now, change.after)
      ? change.doubt
      : 'it has changed since, and the edit may be yours';
    return reason === undefined ? [] : { path, reason };
  });
}

/** Takes `changes` back, and records that the conversation is again as it was with `to` entries. */
export async function goBack(
  run: Run,
  to: number,
  changes: Map<string, Change>,
  { workspace = run.workspace, confirm }: GoBackOptions,
): Promise<Restored> {
  const doubts = doubtsNow(workspace, changes);
  const spared = doubts.length > 0 && !(await confirm?.(doubts)) ? doubts : [];
  const files = new Map([...changes].map(([path, { before }]) => [path, before]));
  for (const { path } of spared) files.delete(path);
  const result = restore(workspace, files, (replaced) => {
    const placed = replaced === null ? undefined : saveStates(workspace, files);
    run.append({ type: 'rewound', to, replaced, placed });
  });
  return { ...result, left: [...spared, ...result.left] };
}

export interface RewindOptions extends GoBackOptions {
  /** The prompt to go back before, counted from 1. The last one by default. */
  to?: number;
  /** Rewinds the conversation alone. */
  keepFiles?: boolean;
}

/** Takes back a prompt and all that followed: the messages, and the files that the conversation changed. */
export async function rewind(run: Run, options: RewindOptions = {}): Promise<Restored & { prompt: string }> {
  const prompts = promptsOf(run.entries);
  const { to = prompts.length, keepFiles = false, workspace = run.workspace } = options;
  const prompt = prompts[to - 1];
  if (!prompt) {
    refuse(
      `There is no prompt ${to || 'left'}: this conversation has ${plural(prompts.length, 'prompt')}.`,
      `moss sessions show ${run.id}`,
    );
  }
  await new Checkpoints(run, workspace).finish();
  const position = run.entries.indexOf(prompt);
  const changes = keepFiles ? new Map<string, Change>() : changesSince(run, workspace, position);
  return { ...(await goBack(run, position, changes, options)), prompt: prompt.text };
}

/** Returns to the moment before the last rewind. That is a rewind too, so it can be undone in turn. */
export async function undoRewind(run: Run, options: GoBackOptions = {}): Promise<Restored> {
  const { workspace = run.workspace } = options;
  const position = run.entries.findLastIndex((entry) => entry.type === 'rewound');
  const last = run.entries[position];
  if (last?.type !== 'rewound') refuse('This conversation has no rewind to undo.');
  await new Checkpoints(run, workspace).finish();
  const changes = changesSince(run, workspace, position);
  const replaced = last.replaced === null ? [] : loadSnapshot(workspace, last.replaced).files;
  const placed = last.placed === undefined ? undefined : loadSnapshot(workspace, last.placed).files;
  for (const [path, before] of replaced) {
    const since = changes.get(path);
    // A log from moss 0.1.0 does not say what the rewind left.
    const left = placed?.get(path) ?? since?.before ?? readStates(workspace, [path]).get(path) ?? before;
    const doubt = since && !isSame(since.before, left) ? 'you changed it after the rewind' : since?.doubt;
    changes.set(path, { before, after: since?.after ?? left, doubt });
  }
  return goBack(run, position, changes, options);
}
