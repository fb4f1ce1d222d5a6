// What a program can add to an agent, or put in the place of its model.
import type { Image, Message, Usage } from '../../shared/message.ts';
import type { ModelRequest } from '../model/model.ts';

export type { Message, ModelRequest };

export interface ToolContext {
  /** The folder that the model works in: for a writing lane, its own copy. */
  workspace: string;
  runId: string;
  signal: AbortSignal;
}

export interface ToolResult {
  text: string;
  images?: Image[];
  isError?: boolean;
}

export interface Tool<Input = unknown> {
  name: string;
  description: string;
  /** A JSON Schema of type object. A call that does not fit it never reaches `run`. Default: no input. */
  input?: Record<string, unknown>;
  /** Your word that it changes nothing. Any other tool needs approval outside mode `full`. */
  readOnly?: boolean;
  /** Kept out of the prompt, until the model searches for it. */
  deferred?: boolean;
  /** What it throws goes back to the model, and the run continues. */
  run(input: Input, context: ToolContext): string | ToolResult | Promise<string | ToolResult>;
}

export type HookEvent =
  | 'SessionStart'
  | 'UserPromptSubmit'
  | 'PreToolUse'
  | 'PermissionRequest'
  | 'PostToolUse'
  | 'PreCompact'
  | 'PostCompact'
  | 'Stop'
  | 'SubagentStop'
  | 'Notification'
  | 'SessionEnd'
  | 'Verdict';

/** The JSON that a command hook reads: these, and each event's own fields. */
export interface HookInput {
  hook_event_name: HookEvent;
  session_id: string;
  cwd: string;
  [field: string]: unknown;
}

/** The JSON that a command hook prints. */
export interface HookOutput {
  continue?: boolean;
  stopReason?: string;
  systemMessage?: string;
  decision?: 'block' | 'approve';
  reason?: string;
  hookSpecificOutput?: {
    additionalContext?: string;
    permissionDecision?: 'allow' | 'deny' | 'ask';
    permissionDecisionReason?: string;
    updatedInput?: Record<string, unknown>;
    updatedPrompt?: string;
    updatedToolOutput?: string;
    decision?: { behavior: 'allow' | 'deny'; message?: string };
  };
}

export interface Hook {
  event: HookEvent;
  /** A regular expression that the whole of a tool's name, or of the event's subject, must fit. */
  matcher?: string;
  timeoutMs?: number;
  /** Whether its failure blocks. Each event has a default. */
  blocking?: boolean;
  run(input: HookInput, signal: AbortSignal): HookOutput | void | Promise<HookOutput | void>;
}

export interface Rule {
  name: string;
  body: string;
  /** In every request (the default), once a call touches a file that fits a glob, or only at `@rule:name`. */
  applies?: 'always' | string[] | 'mentioned';
}

export interface Plugin {
  name: string;
  tools?: Tool[];
  hooks?: Hook[];
  rules?: Rule[];
  /** Instructions that the model loads when it needs them. */
  skills?: { name: string; description: string; body: string }[];
  /** Kinds of subagent, which are also the roles of a team. `body` is the system prompt. */
  agents?: { name: string; description: string; body: string; tools?: string[] }[];
  /** By name, each as mcp.json has it. */
  mcpServers?: Record<string, unknown>;
}

export interface ModelReply {
  text?: string;
  /** moss runs these, and asks again. With none, the model has stopped. */
  toolCalls?: { name: string; input?: unknown; id?: string }[];
  /** What is left out is unknown, never 0. */
  usage?: Partial<Usage>;
  /** Why the reply is not whole. After `overflow`, moss compacts the conversation and asks again. */
  brokeOff?: 'length' | 'refusal' | 'overflow';
}

export interface Model {
  /** Shown in the run's record. */
  id: string;
  /** In tokens. */
  contextWindow?: number;
  takesImages?: boolean;
  /** Known secrets are masked in `request`. A throw ends the run `incomplete`: retries are yours. */
  reply(
    request: ModelRequest,
    context: { signal: AbortSignal; onText(delta: string): void },
  ): ModelReply | Promise<ModelReply>;
}
