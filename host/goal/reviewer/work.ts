// What the model has done in a run, by moss's own records and not by the model's account.
import { changesIn } from '../../conversation/checkpoint/checkpoints.ts';
import { deedsOf } from '../../conversation/deeds.ts';
import { standing } from '../../conversation/history.ts';
import { entriesOf, type Entry } from '../../ledger/events.ts';
import type { SideEffect } from '../../ledger/events/conversation.ts';
import type { Changes } from '../../ledger/record.ts';
import type { Run } from '../../ledger/run.ts';
import { commandsOf } from '../../tools/shell/scripts.ts';
import { isSame } from '../../workspace/file-states.ts';
import { type Change, readStates } from '../../workspace/snapshot.ts';
import { storedChild } from '../child/setup.ts';
import type { Terms } from '../terms.ts';

export interface Deed extends SideEffect {
  tool: string;
  /** What the call was given. */
  input: unknown;
}

export interface Work {
  /** From before the model touched each file to how it is now. Undefined where no checkpoint could be kept. */
  files: Map<string, Change> | undefined;
  /** Commands, and writes outside the workspace, in order. Those of the run's lanes come last. */
  deeds: Deed[];
}

export type Log = Pick<Run, 'id' | 'entries'>;

/** The run, and all the runs under it. */
export function runsUnder(workspace: string, run: Log): Log[] {
  const children = entriesOf(run.entries, 'child_enrolled').flatMap(
    ({ childId }) => storedChild(workspace, childId) ?? [],
  );
  return [run, ...children.flatMap((child) => runsUnder(workspace, child))];
}

function filesOf(workspace: string, entries: readonly Entry[]): Work['files'] {
  try {
    const touched = changesIn(workspace, standing(entries));
    if (!touched?.size) return touched;
    const changes = [...readStates(workspace, touched.keys())].flatMap(
      ([path, after]): [string, Change][] => {
        const before = touched.get(path)?.before;
        return before && !isSame(before, after) ? [[path, { before, after }]] : [];
      },
    );
    return new Map(changes.sort(([a], [b]) => (a < b ? -1 : 1)));
  } catch {
    // The checkpoints are gone, so nobody can tell.
    return undefined;
  }
}

export function workOf(
  run: Log & { workspace: string },
  { goal, seals }: Pick<Terms, 'goal' | 'seals'>,
): Work {
  const usersCommands = goal.check ? commandsOf(goal.check) : [];
  const deeds = runsUnder(run.workspace, run)
    .flatMap(({ entries }) => entriesOf(entries, 'tool_started'))
    .flatMap((call) => deedsOf(call).map((deed): Deed => ({ ...deed, tool: call.name, input: call.input })))
    // Measuring by the user's check is no change, and its files go to a folder of moss's own.
    .filter(
      ({ tool, kind, what }) =>
        tool !== 'device_measure' || (kind === 'ran' && !usersCommands.includes(what)),
    );
  return { files: filesOf(seals.workspace, run.entries), deeds };
}

/** A command as it was given, or a few words in brackets for what was no command. */
export function describeDeed({ kind, what, tool }: Deed): string {
  if (kind === 'ran') return what;
  return tool === 'device_deploy' ? '(deployed a release)' : `(${kind} ${what})`;
}

export function changesOf({ files, deeds }: Work): Changes {
  const board = deeds.filter(({ device }) => device !== undefined).map(describeDeed);
  return { files: [...(files?.keys() ?? [])], board: [...new Set(board)] };
}
