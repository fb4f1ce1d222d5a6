import type { AssistantMessage, Usage } from '../../../shared/message.ts';

/** One reply of the model. */
export type ConversationEvent = { type: 'turn'; model: string; message: AssistantMessage; usage: Usage };

export type ConversationLiveEvent = { type: 'text_delta'; text: string };
