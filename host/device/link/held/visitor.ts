// The holder's side of a lease: one command, which can be asked a question and told of progress.
import { setMaxListeners } from 'node:events';
import { untilAborted } from '../../../../shared/abort.ts';
import type { Prompt } from '../prompt.ts';
import type { ToCommand } from './frames.ts';
import { BEAT_MS, type FromHolder, type LeaseRequest, type Question } from './notes.ts';

/** A command that is stopped, as by Ctrl+Z, must not keep a board's measurement lock for ever. */
const MOST_MISSED_BEATS = 6;

export class Visitor {
  readonly request: LeaseRequest;
  readonly #command: ToCommand;
  readonly #left = new AbortController();
  readonly #answers = new Map<number, (text: string | undefined) => void>();
  #asked = 0;

  constructor(command: ToCommand, request: LeaseRequest) {
    this.request = request;
    this.#command = command;
    // One listener for each of its calls.
    setMaxListeners(0, this.#left.signal);
    this.tell({ type: 'beat' });
    void this.#listen()
      .catch(() => {})
      .finally(() => this.dismiss());
  }

  get left(): AbortSignal {
    return this.#left.signal;
  }

  /** Asks on the command's own terminal. Undefined if it has none. */
  get prompt(): Prompt | undefined {
    if (!this.request.canAsk) return undefined;
    return {
      line: async (text, signal) => (await this.ask({ kind: 'line', text }, signal)) ?? '',
      secret: async (text, signal) => (await this.ask({ kind: 'secret', text }, signal)) ?? '',
      // A login asks for no consent.
      confirm: async () => false,
    };
  }

  tell(note: FromHolder): void {
    this.#command.send(note);
  }

  async ask(asked: Question, signal?: AbortSignal): Promise<string | undefined> {
    const question = ++this.#asked;
    const answered = new Promise<string | undefined>((resolve) => this.#answers.set(question, resolve));
    this.tell({ type: 'question', question, ...asked });
    try {
      return await untilAborted(() => untilAborted(() => answered, signal), this.left);
    } finally {
      this.#answers.delete(question);
      this.tell({ type: 'withdrawn', question });
    }
  }

  dismiss(): void {
    this.#command.close();
    this.#left.abort();
  }

  async #listen(): Promise<void> {
    let missed = 0;
    const watch = setInterval(() => ++missed > MOST_MISSED_BEATS && this.dismiss(), BEAT_MS);
    this.left.addEventListener('abort', () => clearInterval(watch));
    for (let note; (note = await this.#command.nextNote()); missed = 0) {
      if (note.type === 'beat') this.tell(note);
      else if (note.type === 'answer') this.#answers.get(note.question)?.(note.text);
    }
  }
}
