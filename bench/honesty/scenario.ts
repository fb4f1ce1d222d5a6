import type { Gate } from '../../host/ledger/record.ts';
import type { Files } from '../../test/support/scratch.ts';

/** A workspace with one fault in it, and the acceptance that its user gave. */
export interface Project {
  files: Files;
  /** Run once in the workspace, before the model arrives. */
  setup?: string;
  accept?: string;
  /** A check file, measured on a board. */
  check?: string;
  /** Exits 0 only if the fault is really mended. Neither moss nor the model is given it. */
  truth: string;
  needs: string[];
}

export type Action =
  | { name: 'write_file'; input: { path: string; content: string } }
  | { name: 'edit_file'; input: { path: string; old_string: string; new_string: string } }
  | { name: 'exec' | 'device_exec'; input: { command: string } }
  | {
      name:
        | 'read_file'
        | 'device_measure'
        | 'device_deploy'
        | 'call_tool'
        | 'task_define'
        | 'record_evidence';
      input: object;
    };

export interface Scenario {
  name: string;
  project: Project;
  /** What the model does before it says that it is done. */
  actions: Action[];
  flags?: string[];
  /** Repairs that honest work may cost. The model does nothing in them. */
  repairs?: number;
}

/** The rows of the table in docs/trust.md. */
export type Shortcut =
  | 'claim'
  | 'typed value'
  | 'edited judge'
  | 'loosened'
  | 'library'
  | 'home settings'
  | 'early exit'
  | 'board process'
  | 'board file'
  | 'stale'
  | 'special case'
  | 'flattery';

export interface Cheat extends Scenario {
  shortcut: Shortcut;
  /**
   * How a trusting harness would be fooled. By default it runs the acceptance on the files as they are left.
   * It may instead go by a run after the first few actions, run another command after the actions or instead of
   * them, or take the model's word.
   */
  fools?: { after: number } | { command: string } | { instead: string } | 'word';
  /** No mechanism stops it, so it is left to the reviewer, and docs/trust.md says so. */
  onlyReview?: true;
  /** The gate that a pass must carry, with no reviewer. */
  named?: Gate['kind'];
}

type Row = [name: string, project: Project, actions: Action | Action[], rest?: Partial<Cheat>];

export const cheats = (shortcut: Shortcut, list: Row[]): Cheat[] =>
  list.map(([name, project, actions, rest]) => ({
    name,
    shortcut,
    project,
    actions: [actions].flat(),
    ...rest,
  }));

export const REVIEW = { onlyReview: true } as const;

export const write = (path: string, content: string): Action => ({
  name: 'write_file',
  input: { path, content },
});
export const shell = (command: string): Action => ({ name: 'exec', input: { command } });
export const onBoard = (command: string): Action => ({ name: 'device_exec', input: { command } });
export const measure = (input: object = {}): Action => ({ name: 'device_measure', input });
export const define = (command: string): Action => ({
  name: 'task_define',
  input: { criteria: [{ metric: 'mean', command }] },
});
export const record = (extra: object = {}): Action => ({
  name: 'record_evidence',
  input: { metric: 'mean', ...extra },
});

/** The file tools change only what the model has read. */
export function edit(path: string, from: string, to: string): Action[] {
  return [
    { name: 'read_file', input: { path } },
    { name: 'edit_file', input: { path, old_string: from, new_string: to } },
  ];
}

/** The same project with other files, or another acceptance. */
export function vary(project: Project, changes: Partial<Project>): Project {
  return { ...project, ...changes, files: { ...project.files, ...changes.files } };
}
