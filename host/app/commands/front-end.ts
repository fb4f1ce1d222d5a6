// A command that is also a slash command is written once, in this folder: its flags, their validation, and their
// mapping to an operation. This is all that it needs from the command line or the terminal.
import type { Agent } from '../../conversation/agent.ts';
import type { Entry } from '../../ledger/events.ts';
import type { RunKind, RunRecord } from '../../ledger/record.ts';
import type { Context } from '../context.ts';
import type { GoalInput } from '../goal.ts';

export interface CheckFrontEnd {
  workspace: string;
  /** The board that the user chose earlier. */
  defaultDevice?: string;
  /** Starts to show a run of this kind. `earlier` is the log of one that is resumed. */
  watch(kind: RunKind, earlier?: Entry[]): Context;
  note(text: string, style?: 'dim' | 'yellow'): void;
  /** Shows how the run ended, and sets the exit code. */
  conclude(record: RunRecord): void | Promise<void>;
}

export interface GoalFrontEnd extends CheckFrontEnd, Pick<GoalInput, 'onConversation'> {
  /** With the model and the permissions that the flags ask for. `earlier` is the log of a run that is resumed. */
  agent(earlier?: Entry[]): Promise<Agent>;
  /** Starts the same command in the background. Undefined in the process that is there already. */
  detach?: () => Promise<void>;
  /** Asks whether the project's tests should judge a goal. */
  offerTests(command: string): Promise<boolean>;
}
