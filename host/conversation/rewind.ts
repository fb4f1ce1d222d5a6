import { Exit, MossError } from '../../shared/error.ts';
import { plural } from '../../shared/text.ts';
import type { Entry } from '../ledger/events.ts';
import type { Run } from '../ledger/run.ts';
import { changesIn, Checkpoints } from './checkpoint/checkpoints.ts';
import { restore, type Restored } from './checkpoint/restore.ts';
import { loadSnapshot, type FileState } from './checkpoint/snapshot.ts';
import { promptsOf, standing } from './history.ts';

/** The state of each file before the conversation's work from this place in the log onward. */
function statesBefore(run: Run, workspace: string, position: number): Map<string, FileState> {
  const later = new Set<Entry>(run.entries.slice(position));
  const changes = changesIn(
    workspace,
    standing(run.entries).filter((entry) => later.has(entry)),
  );
  if (changes) return new Map([...changes].map(([path, { before }]) => [path, before]));
  throw new MossError(
    Exit.unproven,
    'A checkpoint of this stretch could not be saved, so its files cannot be put back.',
    {
      next: `moss sessions rewind ${run.id} --keep-files`,
    },
  );
}

function goBack(run: Run, workspace: string, to: number, wanted: Map<string, FileState>): Restored {
  return restore(workspace, wanted, (replaced) => run.append({ type: 'rewound', to, replaced }));
}

export interface RewindOptions {
  /** The prompt to go back before, counted from 1. The last one by default. */
  to?: number;
  /** Rewinds the conversation alone. */
  keepFiles?: boolean;
  workspace?: string;
}

/** Takes back a prompt and all that followed: the messages, and the files that the conversation changed. */
export async function rewind(run: Run, options: RewindOptions = {}): Promise<Restored & { prompt: string }> {
  const prompts = promptsOf(run.entries);
  const { to = prompts.length, keepFiles = false, workspace = run.workspace } = options;
  const prompt = prompts[to - 1];
  if (!prompt) {
    throw new MossError(
      Exit.usage,
      `There is no prompt ${to || 'left'}: this conversation has ${plural(prompts.length, 'prompt')}.`,
      {
        next: `moss sessions show ${run.id}`,
      },
    );
  }
  await new Checkpoints(run, workspace).finish();
  const position = run.entries.indexOf(prompt);
  const wanted = keepFiles ? new Map<string, FileState>() : statesBefore(run, workspace, position);
  return { ...goBack(run, workspace, position, wanted), prompt: prompt.text };
}

/** Returns to the moment before the last rewind. That is a rewind too, so it can be undone in turn. */
export async function undoRewind(run: Run, workspace = run.workspace): Promise<Restored> {
  const position = run.entries.findLastIndex((entry) => entry.type === 'rewound');
  const last = run.entries[position];
  if (last?.type !== 'rewound') throw new MossError(Exit.usage, 'This conversation has no rewind to undo.');
  await new Checkpoints(run, workspace).finish();
  const replaced = last.replaced === null ? [] : loadSnapshot(workspace, last.replaced).files;
  return goBack(run, workspace, position, new Map([...statesBefore(run, workspace, position), ...replaced]));
}
