import type { ApprovalRequest } from '../ledger/events/conversation.ts';
import type { Effect } from '../policy/effect.ts';
import type { ToolResult } from './tool.ts';

type MaybePromise<T> = T | Promise<T>;

/** A tool call whose input is final. */
export interface Call {
  id: string;
  name: string;
  effects: Effect[];
}

/** The points at which other code can influence a conversation. Each is optional. */
export interface Hooks {
  /** Gets what the user typed, and returns what to send. Throws to block it. */
  prompt?(text: string, signal: AbortSignal): MaybePromise<string>;
  /** Returns the input to use, which is then validated and put to the policy. Throws to refuse the call. */
  beforeTool?(name: string, input: unknown, signal: AbortSignal, callId: string): MaybePromise<unknown>;
  /** Returns a reason to ask the user even if the policy allows the call. Throws to refuse it. */
  reviewCall?(call: Call, signal: AbortSignal): MaybePromise<string | undefined>;
  /** Returns the result to keep. */
  afterTool?(
    name: string,
    input: unknown,
    result: ToolResult,
    signal: AbortSignal,
    call: Call,
  ): MaybePromise<ToolResult>;
  /**
   * Answers in the user's place, or leaves the question to them with undefined. `isApproved`: mode auto's approver has
   * said yes, so the user is asked only on `ask`.
   */
  permissionRequest?(
    request: ApprovalRequest,
    signal: AbortSignal,
    isApproved?: boolean,
  ): MaybePromise<boolean | 'ask' | { refusal: string } | undefined>;
  beforeCompaction?(signal: AbortSignal, cause: { isManual: boolean; focus?: string }): MaybePromise<void>;
  afterCompaction?(summary: string, signal: AbortSignal): MaybePromise<void>;
  /** The model has stopped with this text. A returned message keeps it going. */
  stop?(text: string, signal: AbortSignal): MaybePromise<string | undefined>;
  /** Asked between steps for messages that have arrived for the model. Each is handed over once. */
  inbox?(): string[];
}

/** `feedback` tells the model what to do instead. */
export type Approval = { answer: 'once' | 'always' } | { answer: 'deny'; feedback?: string };

/** The person who answers questions. Each question is logged first. A headless run has no user, and never waits. */
export interface User {
  approve(request: ApprovalRequest, signal: AbortSignal): Promise<Approval>;
  answer(question: string, choices: string[], signal: AbortSignal): Promise<string | undefined>;
}
