// Everything that waits for the user's word, one question at a time.
import { once } from 'node:events';
import type { Approval, User } from '../conversation/hooks.ts';
import type { Prompt } from '../device/link/prompt.ts';
import type { ApprovalRequest } from '../ledger/events/conversation.ts';
import type { Answer, Block, Choice, Question, Screen } from './screen.ts';
import { exact } from './views/layout.ts';
import { actionView, approvalView } from './views/messages.ts';

const YES: Choice = { label: 'Yes', key: 'y' };
const NO: Choice = { label: 'No', key: 'n' };

interface Reactions {
  onAsk(): void;
  onAlways(rules: string[]): void;
  /** The user backed out of a question that the work cannot do without. */
  onBackOut(): void;
  /** What asked has outlasted the work, as a lane does. Resolves when all lanes stand still. */
  onStillAtWork(): Promise<void>;
}

export class Questions implements User, Prompt {
  readonly #screen: Screen;
  readonly #reactions: Reactions;
  #latest: Promise<unknown> = Promise.resolve();

  constructor(screen: Screen, reactions: Reactions) {
    this.#screen = screen;
    this.#reactions = reactions;
  }

  /** `details` go into the transcript, where they can be scrolled whatever their length. */
  ask(question: Question, signal: AbortSignal, details?: Block): Promise<Answer> {
    const answer = this.#latest.then(() => {
      if (signal.aborted) return undefined;
      if (details) this.#screen.show(details);
      this.#reactions.onAsk();
      return this.#screen.ask(question, signal);
    });
    this.#latest = answer.catch(() => {});
    return answer;
  }

  /** Undefined where the user backed out. */
  async pick<T>(
    title: string,
    options: [label: string, value: T][],
    signal: AbortSignal,
  ): Promise<T | undefined> {
    const answer = await this.ask({ title, choices: options.map(([label]) => ({ label })) }, signal);
    return typeof answer === 'number' ? options[answer]?.[1] : undefined;
  }

  async approve(request: ApprovalRequest, signal: AbortSignal): Promise<Approval> {
    const always = {
      label: `Yes, and until moss exits allow ${exact(request.always.join(' and '))}`,
      key: 'a',
    };
    const choices = [YES, ...(request.always.length > 0 ? [always] : []), NO];
    const subject = actionView(request);
    const question = { title: 'Allow it?', subject, choices, ownWords: 'No, and say what to do instead' };
    const answer = await this.#insist(question, signal, approvalView(request));
    if (typeof answer === 'string') return { answer: 'deny', feedback: answer };
    if (choices[answer] === YES) return { answer: 'once' };
    if (choices[answer] !== always) return { answer: 'deny' };
    this.#reactions.onAlways(request.always);
    return { answer: 'always' };
  }

  async answer(title: string, labels: string[], signal: AbortSignal): Promise<string | undefined> {
    const choices = labels.map((label) => ({ label }));
    const answer = await this.#insist({ title, choices, ownWords: 'Something else' }, signal);
    return typeof answer === 'string' ? answer : labels[answer];
  }

  async line(title: string, signal: AbortSignal): Promise<string> {
    return String(await this.#insist({ title, choices: [] }, signal));
  }

  async secret(title: string, signal: AbortSignal): Promise<string> {
    return String(await this.#insist({ title, choices: [], isSecret: true }, signal));
  }

  /** No comes first, so that a stray Enter agrees to nothing. */
  async confirm(title: string, signal = new AbortController().signal): Promise<boolean> {
    return (await this.ask({ title, choices: [NO, YES] }, signal)) === 1;
  }

  async #insist(question: Question, signal: AbortSignal, details?: Block): Promise<number | string> {
    const answer = await this.ask(question, signal, details);
    if (answer !== undefined) return answer;
    if (!signal.aborted) this.#reactions.onBackOut();
    // Until its signal is aborted, a lane would take the error for a failed call, and go on.
    if (!signal.aborted) await Promise.race([once(signal, 'abort'), this.#reactions.onStillAtWork()]);
    throw new DOMException('The user did not answer.', 'AbortError');
  }
}
