// What the rest of moss knows of a model. A program that uses the SDK may supply its own.
import type { AssistantMessage, Message, Usage } from '../../shared/message.ts';

export interface ToolSpec {
  name: string;
  description: string;
  /** A JSON Schema of type object. */
  parameters: Record<string, unknown>;
}

export interface ModelRequest {
  system: string;
  /** Every tool call must be followed by its result. */
  messages: Message[];
  tools: ToolSpec[];
}

export interface Reply {
  /** The model that answered, which may be the fallback. */
  model: string;
  /** Its calls have ids that are unique in the conversation. Their arguments may be invalid JSON. */
  message: AssistantMessage;
  usage: Usage;
  /** A reply that ended in `length` or `refusal` has no calls: half a call must never run. */
  stop: 'end' | 'tools' | 'length' | 'refusal';
}

/** After `retry`, `cure` or `fallback` the reply starts again, and the deltas so far are void. */
export type ModelEvent =
  | { type: 'text_delta'; text: string }
  | { type: 'reasoning_delta'; text: string }
  | { type: 'retry'; attempt: number; maxAttempts: number; delayMs: number; reason: string }
  | { type: 'cure'; reason: string; how: string }
  | { type: 'fallback'; from: string; to: string; reason: string };

export interface ReplyOptions {
  /** Fewer retries than the settings allow, for an outage. A rate limit is still waited out. */
  mostRetries?: number;
  signal?: AbortSignal;
  onEvent?: (event: ModelEvent) => void;
}

export interface Model {
  /** These three change when the fallback takes over, and the last two also when a server shows its limits. */
  readonly id: string;
  /** In tokens. */
  readonly contextWindow: number;
  readonly takesImages: boolean;
  /** Rejects with the signal's reason, or with a `ModelError` once retries are spent. */
  reply(request: ModelRequest, options?: ReplyOptions): Promise<Reply>;
}
