// The hooks of one run, which may hold many conversations.
import { Blocked } from '../../ledger/outcome.ts';
import type { Run } from '../../ledger/run.ts';
import { about, type CombinedReply, Dispatcher, type HookHost } from './dispatcher.ts';

export class HookSession {
  readonly run: Run;
  readonly dispatcher: Dispatcher;
  readonly isChild: boolean;
  /** What hooks want the model told, at the next chance. */
  readonly inbox: string[] = [];
  #halt: string | undefined;
  /** A conversation that is reopened with no new work repeats its last verdict, which must not fire hooks again. */
  #hasWorked = false;
  #started: Promise<string[]> | undefined;
  #background: Promise<unknown> = Promise.resolve();

  constructor(run: Run, host: HookHost) {
    this.run = run;
    this.isChild = run.record.parentId !== null;
    this.dispatcher = new Dispatcher(host, run.id, (text) => {
      if (run.isOpen && run.entries.at(-1)?.type !== 'run_ended') run.append({ type: 'notice', text });
      else host.warn(text);
    });
    run.listen((event) => {
      if (event.type === 'question_asked') this.notify('question', event.question);
      if (event.type === 'turn' || event.type === 'attempt_judged') this.#hasWorked = true;
      if (event.type === 'run_ended') this.#judged();
    });
    run.onClose(() => this.#closed());
  }

  /** What the SessionStart hooks want the model to know. They run once, however often this is called. */
  start(signal?: AbortSignal): Promise<string[]> {
    if (this.isChild) return Promise.resolve([]);
    const isResumed = this.run.entries.some(({ type }) => type === 'run_resumed');
    return (this.#started ??= this.begin(isResumed ? 'resume' : 'startup', signal));
  }

  async begin(source: 'startup' | 'resume' | 'compact', signal?: AbortSignal): Promise<string[]> {
    const { context } = await this.dispatcher.fire('SessionStart', about(source, { source }), signal);
    return context;
  }

  /** Nothing waits for it: the user is to see the question at once. */
  notify(type: 'permission_prompt' | 'question' | 'idle_prompt', message: string): void {
    const firing = about(type, { notification_type: type, title: 'moss', message });
    this.#later(() => this.dispatcher.fire('Notification', firing));
  }

  /** Remembers if a hook asked to stop the model, and returns why this step is refused, if it is. */
  refusalIn({ halt, block }: CombinedReply): string | undefined {
    this.#halt ??= halt;
    return block ?? halt;
  }

  get isHalted(): boolean {
    return this.#halt !== undefined;
  }

  throwIfHalted(): void {
    const halt = this.#halt;
    this.#halt = undefined;
    if (halt !== undefined) throw new Blocked(`A hook stopped the work: ${halt}`);
  }

  /** Resolves when the hooks that nothing waits for have ended. */
  async settled(): Promise<void> {
    await this.#background;
  }

  #later(work: () => Promise<unknown>): void {
    // Only a notice that cannot be stored fails here, and the run's own next entry reports that.
    this.#background = Promise.allSettled([this.#background, Promise.resolve().then(work)]);
  }

  #judged(): void {
    const { record } = this.run;
    if (this.#hasWorked) this.#later(() => this.dispatcher.verdict(record));
    this.#hasWorked = false;
  }

  #closed(): void {
    if (!this.#started || !this.dispatcher.has('SessionEnd')) return;
    const { status } = this.run.record;
    const reason = status === 'running' ? 'interrupted' : status;
    const earlier = this.#background;
    this.#later(() => earlier.then(() => this.dispatcher.fire('SessionEnd', about(reason, { reason }))));
  }
}
