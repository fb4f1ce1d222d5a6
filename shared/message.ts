// A conversation as moss keeps it, whichever provider carries it. The ledger stores these as they are.

export interface Image {
  mediaType: string;
  base64: string;
}

export interface ToolCall {
  id: string;
  name: string;
  /** JSON text, as the model wrote it. */
  arguments: string;
}

export interface UserMessage {
  role: 'user';
  text: string;
  images?: Image[];
}

export interface AssistantMessage {
  role: 'assistant';
  text: string;
  reasoning?: string;
  toolCalls: ToolCall[];
  /** What the provider demands back unchanged (signatures, encrypted reasoning), and whose it is. */
  replay?: {
    origin: string;
    data: unknown;
    /** A digest of all that was sent before it, for a model whose signatures cover that. */
    prefix?: string;
    /** The provider refused the earlier replays, and this reply was made without them. */
    afresh?: boolean;
  };
}

export interface ToolMessage {
  role: 'tool';
  callId: string;
  name: string;
  text: string;
  images?: Image[];
  isError: boolean;
}

export type Message = UserMessage | AssistantMessage | ToolMessage;

/** `null` is unknown, which is never the same as 0. */
export interface Usage {
  /** The whole prompt, cached tokens included. */
  inputTokens: number | null;
  outputTokens: number | null;
  cacheReadTokens: number | null;
  costUsd: number | null;
}
