import type { AssistantMessage, Image, Usage } from '../../../shared/message.ts';

/** A tool call that waits for the user's approval. */
export interface ApprovalRequest {
  callId: string;
  tool: string;
  /** The command, path or address, one line for each effect. */
  actions: string[];
  reason: string;
  /** The rules that "always" would add. With none, "always" is not on offer. */
  always: string[];
  /** The diff that the call would apply. */
  preview?: string;
}

export interface PermissionDecision {
  callId: string;
  tool: string;
  actions: string[];
  allowed: boolean;
  /** `nobody`: the call needed approval, and the run was headless. `auto`: that mode's approver allowed it. */
  by: 'policy' | 'user' | 'hook' | 'auto' | 'nobody';
  reason: string;
  /** What is dangerous about an action on a board, also where it was allowed. */
  hazard?: string;
  /** The rules that the user added by answering "always". */
  rules?: string[];
}

export interface ToolOutcome {
  callId: string;
  /** For a deferred tool, its own name and not `call_tool`. */
  name: string;
  text: string;
  images?: Image[];
  isError: boolean;
  summary?: string;
  diff?: string;
  endsTurn?: boolean;
  ran?: { command: string; exitCode: number | null };
}

/** An effect of a call that a checkpoint may not capture. `what` is the path, the command or a description. */
export interface SideEffect {
  kind: 'wrote' | 'ran' | 'called';
  what: string;
  device?: string;
}

/** A log could come with a checkout, so a resume uses these only to tighten its limits, never to loosen them. */
export interface RunLimits {
  mode: 'manual' | 'accept-edits' | 'plan' | 'auto' | 'full';
  confinement: 'none' | 'workspace-write' | 'offline' | 'read-only';
  /** The rules of `--deny`. */
  deny: string[];
}

/** A changed file that the model may not have been the one to change. */
export interface Doubt {
  path: string;
  reason: string;
}

/** A path that the user named in a message, and what came of it. */
export interface Attachment {
  name: string;
  /** For the screen: how much was attached, or why nothing was. */
  summary: string;
  /** For the model, after the message. It may be empty. */
  text: string;
  isError: boolean;
}

export type ConversationEvent =
  | { type: 'limits_set'; limits: RunLimits }
  /** The project's check commands as found before the model's first turn, so none that the model adds. */
  | { type: 'checks_found'; commands: string[] }
  /** `from: 'moss'` marks a message from moss itself: a failed acceptance, a hook's objection, or mail. */
  | {
      type: 'user_message';
      from: 'user' | 'moss';
      text: string;
      /** The user's own words, where `text` holds more: piped input, a command file, or what a hook added. */
      typed?: string;
      images?: Image[];
      attachments?: Attachment[];
    }
  /** One reply of the model. `brokeOff`: it ran into the output limit or the provider's filter, and has no calls. */
  | { type: 'turn'; model: string; message: AssistantMessage; usage: Usage; brokeOff?: 'length' | 'refusal' }
  /** Stored before the tool runs. If no `tool_finished` follows, its effects are unknown. */
  | {
      type: 'tool_started';
      callId: string;
      name: string;
      input: unknown;
      actions: string[];
      deeds?: SideEffect[];
    }
  | ({ type: 'tool_finished' } & ToolOutcome)
  /** A board's job that outlasts its call. `keep` is unset for a deployed service of which the model said nothing. */
  | { type: 'left_running'; device: string; jobId: string; command: string; keep?: boolean }
  | ({ type: 'approval_requested' } & ApprovalRequest)
  | ({ type: 'permission_decided' } & PermissionDecision)
  | { type: 'question_asked'; question: string; choices: string[] }
  /** The model now sees `text`, and then the last `kept` messages. */
  | { type: 'compacted'; text: string; kept: number }
  /**
   * The workspace as it stood; `snapshot` is null where it could not be saved. What changes after an `open`
   * checkpoint, up to the next one, is the conversation's doing, except for the `doubts` of the one that
   * closes the work. What changes at other times is the user's.
   */
  | { type: 'checkpoint'; snapshot: string | null; open: boolean; doubts?: Doubt[] }
  /**
   * The conversation is again what it was when the log held `to` entries. `replaced` is a snapshot of the
   * files that were overwritten for it, and `placed` one of what took their place.
   */
  | { type: 'rewound'; to: number; replaced: string | null; placed?: string };

export type ConversationLiveEvent =
  | { type: 'conversation_opened'; tools: string[] }
  | { type: 'text_delta'; text: string }
  | { type: 'reasoning_delta'; text: string }
  /** The reply so far is void: the request is about to be sent again. */
  | { type: 'reply_restarted' };
