import type * as z from 'zod';
import type { Image } from '../../shared/message.ts';
import type { Run } from '../ledger/run.ts';
import type { Effect } from '../policy/effect.ts';
import type { Confinement } from '../policy/policy.ts';

/** A command that outlasts the call that started it, as the user can see and stop it. */
export interface BackgroundJob {
  readonly id: string;
  readonly command: string;
  /** Unset on the host. */
  readonly device?: string;
  readonly startedAt: number;
  /** How it ended, as far as is known. */
  readonly end: { text: string; isError: boolean } | undefined;
  /** Brings `end` up to date, where that takes a question to a board. */
  refresh?(signal: AbortSignal): Promise<void>;
  /** Takes nothing from what the model is yet to read. */
  lastLines(most: number, signal: AbortSignal): Promise<string[]>;
  stop(): Promise<void>;
}

export interface ToolContext {
  /** Absolute, with symbolic links resolved. */
  workspace: string;
  run: Run;
  signal: AbortSignal;
  /** What the shell may write to. */
  confinement: Confinement;
  /** The call's result decides a verdict, so a command fails when any part of it does. */
  decides?: boolean;
  /** Takes what a command prints as it runs, for the screen alone. */
  onOutput?: (text: string) => void;
  /** Lets the user see and stop a job that this call has started. */
  onJob?: (job: BackgroundJob) => void;
  /** Checks an effect found while running, such as a redirect, against the policy. Throws if it is refused. */
  authorize(effect: Effect): Promise<void>;
  /** Resolves to undefined where nobody can answer. */
  askUser(question: string, choices: string[]): Promise<string | undefined>;
}

export interface ToolResult {
  /** For the model. */
  text: string;
  images?: Image[];
  isError?: boolean;
  /** For the screen: one line, and a unified diff where files changed. */
  summary?: string;
  diff?: string;
  /** The model gets no further turn after this batch of calls. */
  endsTurn?: boolean;
  /** Set where one command ran to its end in the workspace's own folder. Only this can count as a check. */
  ran?: { command: string; exitCode: number | null };
}

/** Tools that another program defines, and that are not known until it is asked. */
export interface ToolFamily {
  name: string;
  /** `isNamed`: the model asked for this family by name. `advice` is the program's own guidance on its tools. */
  list(context: ToolContext, isNamed: boolean): Promise<{ tools: Tool[]; advice?: string }>;
  /** The tool of this name, without asking whether there is one. */
  member(name: string): Tool;
}

/** A tool may throw: the message goes back to the model, and the run continues. */
export interface Tool<Input = unknown> {
  name: string;
  description: string;
  input: z.ZodType<Input>;
  /** Shown to the model in place of the JSON Schema of `input`, for a tool that another program defines. */
  parameters?: Record<string, unknown>;
  /** Kept out of the prompt, and reached through the search-and-call pair. */
  deferred?: boolean;
  /** Set on a deferred tool named `prefix*`, which stands for all whose names begin so. */
  family?: ToolFamily;
  /** Calls whose effects only read run in parallel. */
  effects(input: Input, context: ToolContext): Effect[] | Promise<Effect[]>;
  /** The diff to show when the call needs approval. */
  preview?(input: Input, context: ToolContext): Promise<string>;
  run(input: Input, context: ToolContext): Promise<ToolResult>;
  /** Ends what the tool keeps alive between calls, such as jobs and links. Called when the conversation closes. */
  close?(): void | Promise<void>;
}

/** Infers the input's type from its schema. */
export function defineTool<Input>(tool: Tool<Input>): Tool<Input> {
  return tool;
}
