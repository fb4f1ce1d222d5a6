import { join } from 'node:path';
import type { Image } from '../../shared/message.ts';
import type { Run } from '../ledger/run.ts';
import type { Model, ModelEvent } from '../model/model.ts';
import { decide } from '../policy/decide.ts';
import type { Policy } from '../policy/policy.ts';
import { attach } from './attachments.ts';
import { closeOpenCalls, NOT_RUN, runCalls, type Batch } from './calls.ts';
import type { Look } from '../workspace/look.ts';
import { Checkpoints } from './checkpoint/checkpoints.ts';
import { compact, contextTokens, type Compaction } from './compaction.ts';
import { historyOf } from './history.ts';
import type { Hooks, User } from './hooks.ts';
import { converse, type Stop } from './loop.ts';
import { Permissions, type Approver } from './permissions.ts';
import { preambleTokens, requestTurn, type Preamble } from './request.ts';
import type { BackgroundJob, Tool } from './tool.ts';
import { Toolbox } from './toolbox.ts';

const LONGEST_OUTPUT = 30_000;

export interface ConversationParts {
  run: Run;
  model: Model;
  /** Its workspace is the folder that the tools work in. */
  policy: Policy;
  tools: Tool[];
  system: string;
  /** Text that a compaction keeps word for word, such as a goal's criteria. */
  pinned?: () => string;
  /** Whether a command is one of the project's own checks. Checkpoints enclose each run of one. */
  isCheck?: (command: string) => boolean;
  hooks?: Hooks;
  user?: User;
  /** Without one, mode auto asks as accept-edits does. */
  approver?: Approver;
}

export interface SendOptions {
  signal: AbortSignal;
  /** `moss` marks the controller's messages. Hooks do not see them, and a rewind does not stop at them. */
  from?: 'user' | 'moss';
  images?: Image[];
  /** The part of the message that a person typed. Its paths are attached, or opened for reading. */
  typed?: string;
  /** Offered until the model stops. A tool list that changes empties the provider's prompt cache. */
  tools?: Tool[];
  /** A returned reason stops the model before the request is made. */
  beforeRequest?: () => string | undefined;
  /**
   * Given this, the conversation is closed once the model stops, and only then is the last checkpoint taken, with this
   * look. Nothing of the model's still runs by then, so the caller can go on with the same look.
   */
  closingLook?: Look;
}

/** Work that goes on beside the model, such as its lanes. */
export interface BackgroundWork {
  /** What the model's answer must wait for, in a few words. */
  readonly awaited?: string;
  /** Called between steps. Returns the messages for the model that the log does not hold yet. */
  step?(): Promise<string[]>;
  close(): Promise<void>;
}

/** The model at work in an open run. All of its state is in the run's log. It never ends the run. */
export class Conversation {
  readonly run: Run;
  /** May be replaced between requests. */
  model: Model;
  /** What its calls have started in the background, oldest first. */
  readonly jobs: BackgroundJob[] = [];
  /** The conversations of its lanes that are at work, by the lane's name. */
  readonly lanes = new Map<string, Conversation>();
  /** As `SendOptions.typed`, for a next message that other code writes around it, as a goal does. */
  typed: string | undefined;
  /** What the user has pasted. A path in one of these opens nothing outside the workspace. */
  pastes: readonly string[] = [];
  readonly #parts: ConversationParts;
  readonly #hooks: Hooks;
  readonly #permissions: Permissions;
  readonly #checkpoints: Checkpoints;
  readonly #lateTools: Tool[] = [];
  readonly #queued: string[] = [];
  readonly #backgroundWork: BackgroundWork[] = [];
  #isBusy = false;
  #isClosed = false;
  /** The request under way, and the last that was heard of it. */
  #request: { controller: AbortController; heard?: ModelEvent['type'] } | undefined;

  constructor(parts: ConversationParts) {
    this.run = parts.run;
    this.model = parts.model;
    this.#parts = parts;
    this.#hooks = parts.hooks ?? {};
    this.#permissions = new Permissions(parts.run, parts.policy, this.#hooks, parts.user, parts.approver);
    this.#checkpoints = new Checkpoints(parts.run, parts.policy.workspace);
    this.run.announce({
      type: 'conversation_opened',
      tools: [...new Set(parts.tools.map(({ name }) => name))],
    });
  }

  get policy(): Policy {
    return this.#permissions.policy;
  }

  /** In force from the next call, also in the middle of a turn. */
  set policy(policy: Policy) {
    this.#permissions.policy = policy;
  }

  /** In tokens. `preamble` is the part that the system prompt and the tools take. */
  get context(): { used: number; preamble: number; window: number } {
    const preamble = preambleTokens({ system: this.#parts.system, tools: this.#toolbox([]).specs });
    const { entries } = this.run;
    return {
      used: contextTokens(entries, historyOf(entries), preamble),
      preamble,
      window: this.model.contextWindow,
    };
  }

  get isRetrying(): boolean {
    return this.#request?.heard === 'retry';
  }

  /** A request that has no answer yet goes to this model at once. A reply that is streaming may finish. */
  switchModel(model: Model): void {
    this.model = model;
    if (!this.#request?.heard?.endsWith('_delta')) this.#request?.controller.abort();
  }

  /** May be called at any time. The tools are always deferred, so the list sent to the model does not change. */
  addTools(tools: Tool[]): void {
    this.#lateTools.push(...tools);
  }

  addBackgroundWork(work: BackgroundWork): void {
    this.#backgroundWork.push(work);
  }

  /** Runs `work` while no call is changing files. */
  betweenCalls<T>(work: () => Promise<T>): Promise<T> {
    return this.#checkpoints.alone(work);
  }

  /** Lets `change` write these paths of the workspace between calls, where a rewind covers it. */
  changeFiles<T>(paths: string[], change: () => Promise<T>): Promise<T> {
    const effects = paths.map(
      (path) => ({ kind: 'write', path: join(this.policy.workspace, path) }) as const,
    );
    return this.#checkpoints.around(effects, change);
  }

  /** Resolves when the model stops. Rejects on an abort or a provider's failure, with all finished work stored. */
  send(text: string, options: SendOptions): Promise<Stop> {
    return this.#exclusively(async () => {
      await this.#say(text, options);
      return this.#converse(options);
    }, options.closingLook);
  }

  /** Goes on from wherever the log ends. Where the model had already stopped, no request is made. */
  resume(options: SendOptions): Promise<Stop> {
    return this.#exclusively(() => this.#converse(options), options.closingLook);
  }

  /** Queues a message that the user typed. The model gets it as soon as its running calls have their results. */
  steer(text: string): void {
    this.#queued.push(text);
  }

  get hasQueued(): boolean {
    return this.#queued.length > 0;
  }

  /** The queued messages that the model has not got, as after an abort. They leave the queue. */
  takeQueued(): string[] {
    return this.#queued.splice(0);
  }

  compact(signal: AbortSignal, focus?: string): Promise<void> {
    return this.#exclusively(async () => {
      if (historyOf(this.run.entries).length === 0) return;
      closeOpenCalls(this.run, NOT_RUN);
      await compact({ ...this.#compaction(signal), focus, isManual: true });
    });
  }

  get isClosed(): boolean {
    return this.#isClosed;
  }

  /** Stops what the tools and the background work keep running. Call it before the run is closed. */
  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.allSettled(this.#backgroundWork.map((work) => work.close()));
    await Promise.allSettled([...this.#parts.tools, ...this.#lateTools].map(async (tool) => tool.close?.()));
  }

  async #exclusively<T>(work: () => Promise<T>, closingLook?: Look): Promise<T> {
    if (this.#isBusy) throw new Error('The model is at work. Use steer() to add a message.');
    this.#isBusy = true;
    try {
      return await work();
    } finally {
      if (closingLook) await this.close();
      await this.#checkpoints.finish(closingLook).finally(() => (this.#isBusy = false));
    }
  }

  async #say(
    said: string,
    { signal, from = 'user', images, typed = this.typed }: SendOptions,
  ): Promise<void> {
    this.typed = undefined;
    const text = from === 'user' && this.#hooks.prompt ? await this.#hooks.prompt(said, signal) : said;
    closeOpenCalls(this.run, NOT_RUN);
    const given = typed
      ? await attach(typed, this.pastes, this.#batch(this.#toolbox([]), signal), this.model)
      : {};
    // A rewind may stop at this message, so what was changed before it must be on record.
    await this.#checkpoints.finish();
    const own = typed ?? said;
    this.run.append({
      type: 'user_message',
      from,
      text,
      ...(own !== text && { typed: own }),
      images,
      ...given,
    });
  }

  async #deliver(signal: AbortSignal): Promise<boolean> {
    const before = this.run.entries.length;
    for (const text of this.#hooks.inbox?.() ?? []) await this.#say(text, { signal, from: 'moss' });
    for (const work of this.#backgroundWork) {
      for (const text of (await work.step?.()) ?? []) await this.#say(text, { signal, from: 'moss' });
    }
    for (let text = this.#queued.shift(); text !== undefined; text = this.#queued.shift()) {
      await this.#say(text, { signal, typed: text });
    }
    return this.run.entries.slice(before).some(({ type }) => type === 'user_message');
  }

  #toolbox(extra: Tool[]): Toolbox {
    const isGranted = (name: string): boolean => decide(this.policy, name, []).action !== 'deny';
    return new Toolbox([...this.#parts.tools, ...extra], this.#lateTools, isGranted);
  }

  #compaction(signal: AbortSignal): Compaction {
    const { run, model } = this;
    return {
      run,
      model,
      signal,
      hooks: this.#hooks,
      window: model.contextWindow,
      pinned: this.#parts.pinned,
    };
  }

  #batch(toolbox: Toolbox, signal: AbortSignal): Batch {
    return {
      run: this.run,
      signal,
      hooks: this.#hooks,
      onJob: (job) => void this.jobs.push(job),
      toolbox,
      permissions: this.#permissions,
      checkpoints: this.#checkpoints,
      isCheck: this.#parts.isCheck,
      // One result must not fill a small window. One character per token of the window takes under a third of it.
      longestOutput: Math.min(LONGEST_OUTPUT, this.model.contextWindow),
    };
  }

  async #requestTurn(preamble: Preamble, signal: AbortSignal): Promise<void> {
    for (;;) {
      const { model } = this;
      const controller = new AbortController();
      this.#request = { controller };
      try {
        const compaction = this.#compaction(AbortSignal.any([signal, controller.signal]));
        return await requestTurn(preamble, compaction, ({ type }) => {
          this.#request = { controller, heard: type };
          if (type === 'retry' && this.model !== model) controller.abort();
        });
      } catch (error) {
        if (signal.aborted || !controller.signal.aborted) throw error;
        this.run.announce({ type: 'reply_restarted' });
      } finally {
        this.#request = undefined;
      }
    }
  }

  #converse({ signal, tools = [], beforeRequest }: SendOptions): Promise<Stop> {
    const { run } = this;
    const hooks = this.#hooks;
    const toolbox = this.#toolbox(tools);
    const preamble = { system: this.#parts.system, tools: toolbox.specs };
    const batch = this.#batch(toolbox, signal);
    return converse({
      run,
      signal,
      hooks,
      tools: toolbox.specs.map(({ name }) => name),
      beforeRequest,
      awaited: () => this.#backgroundWork.find(({ awaited }) => awaited)?.awaited,
      deliver: () => this.#deliver(signal),
      request: () => this.#requestTurn(preamble, signal),
      runCalls: (calls) => runCalls(batch, calls),
    });
  }
}
