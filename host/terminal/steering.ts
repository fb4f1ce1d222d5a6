import type { Conversation } from '../conversation/conversation.ts';

/** Messages typed while the model works. A goal has no conversation while it is judged, and they wait for its next. */
export class Steering {
  /** For the screen: those that the model has not got yet. */
  readonly waiting: string[] = [];
  #conversation: Conversation | undefined;

  get conversation(): Conversation | undefined {
    return this.#conversation;
  }

  /** False where no model is at work, or ever was in this run. */
  add(text: string): boolean {
    if (!this.#conversation) return false;
    this.#conversation.steer(text);
    this.waiting.push(text);
    return true;
  }

  /** Takes back the last message, unless the model is getting it already. */
  withdraw(): string | undefined {
    const queued = this.#conversation?.takeQueued() ?? [];
    const last = queued.pop();
    for (const text of queued) this.#conversation?.steer(text);
    if (last !== undefined) this.waiting.pop();
    return last;
  }

  attach(conversation: Conversation): void {
    for (const text of this.#conversation?.takeQueued() ?? []) conversation.steer(text);
    this.#conversation = conversation;
  }

  /** The message that was just delivered as `text`, to which a hook may have added. */
  delivered(text: string): string | undefined {
    const [first] = this.waiting;
    return first !== undefined && text.includes(first) ? this.waiting.shift() : undefined;
  }

  /** Gives back what the model never got. */
  detach(): string[] {
    const left = this.#conversation?.takeQueued() ?? [];
    this.#conversation = undefined;
    this.waiting.length = 0;
    return left;
  }
}
