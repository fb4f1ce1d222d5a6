// How code below the SDK gets a conversation, without knowing how settings, model, policy and tools are wired.
import type { Entry } from '../ledger/events.ts';
import type { Run } from '../ledger/run.ts';
import type { Model } from '../model/model.ts';
import type { Policy } from '../policy/policy.ts';
import type { Conversation } from './conversation.ts';
import type { Hooks, User } from './hooks.ts';
import type { Approver } from './permissions.ts';
import type { Tool } from './tool.ts';

export interface ConversationSpec {
  run: Run;
  /** For a child run: `narrow(parent.policy, limits)`. Its workspace is the folder that the tools work in. */
  policy?: Policy;
  /** Offered beside the usual ones. One with a usual tool's name takes its place. */
  tools?: Tool[];
  /** Added to the system prompt. */
  prompt?: string;
  /** `prompt` is the whole system prompt: no instruction file or memory, which another model may have written. */
  isBare?: boolean;
  /** Text that a compaction keeps word for word. */
  pinned?: () => string;
  /** Absolute paths that file tools refuse to write, beyond those that the policy already seals. */
  isSealed?: (path: string) => boolean;
  /** The device that a tool means when it names none. With one, device tools are offered even if none is registered. */
  device?: string;
  hooks?: Hooks;
  /** Stops the hooks that run as the conversation opens. */
  signal?: AbortSignal;
}

export interface Agent {
  readonly workspace: string;
  readonly model: Model;
  /** What the user's settings and flags permit. */
  readonly policy: Policy;
  /** Absent in a headless run. */
  readonly user?: User;
  /**
   * Runs the user's hooks for a run until it ends, even if it opens no conversation. Returns a function that
   * waits for the hooks that run after the end.
   */
  attend?(run: Run): () => Promise<void>;
  /** For a command of the model's that moss runs again outside a conversation. */
  approverFor?(run: Run): Approver;
  /** For a run that is resumed: `policy`, or the stricter limits that its log holds. */
  resumedPolicy?(entries: readonly Entry[]): Policy;
  /** The caller closes the conversation, and then ends the run. */
  converse(spec: ConversationSpec): Promise<Conversation>;
}
