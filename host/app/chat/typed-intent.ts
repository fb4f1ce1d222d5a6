// A goal that a person typed gets its files as a prompt does.
import type { Conversation } from '../../conversation/conversation.ts';
import { withNamed } from '../../policy/policy.ts';

type OnConversation = (conversation: Conversation) => void;

/** The first attempt gets the attachments. Each later one may still read what the user has named. */
export function attachingFrom(typed: string, next?: OnConversation): OnConversation {
  let earlier: Conversation | undefined;
  return (conversation) => {
    if (earlier) conversation.policy = withNamed(conversation.policy, earlier.policy.named);
    else conversation.typed = typed;
    earlier = conversation;
    next?.(conversation);
  };
}
