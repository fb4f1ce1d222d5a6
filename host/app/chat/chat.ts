// One conversation, kept open from prompt to prompt, with its jobs and links alive.
import { refuse } from '../../../shared/error.ts';
import type { Agent, ConversationSpec } from '../../conversation/agent.ts';
import type { Conversation, SendOptions } from '../../conversation/conversation.ts';
import { historyOf, promptsOf, transcriptOf } from '../../conversation/history.ts';
import { keepLimits, newLimits } from '../../conversation/limits.ts';
import { shorten } from '../../conversation/output.ts';
import type { Tool } from '../../conversation/tool.ts';
import { lastEntry, type Listener } from '../../ledger/events.ts';
import { cutShort } from '../../ledger/outcome.ts';
import type { Outcome } from '../../ledger/record.ts';
import { Run } from '../../ledger/run.ts';
import type { Policy } from '../../policy/policy.ts';
import { chatOutcome, workOutcome } from './outcome.ts';

const LONGEST_TITLE = 400;

/** The only tools for one prompt: some of its own, and the names of usual ones. */
export interface Kit {
  own: Tool[];
  usual: string[];
}

export const titleFor = (prompt: string): string => shorten(prompt, LONGEST_TITLE);

export function startChatRun({ workspace, model }: Agent, title: string, listener?: Listener): Run {
  return Run.start(workspace, { kind: 'chat', goal: titleFor(title), model: model.id }, listener);
}

/**
 * Between prompts the run has an end in its log and is still held. So its record is true at any time, a crash
 * at the prompt loses nothing, and waiting for the user does not count as work.
 */
export class Chat {
  readonly run: Run;
  readonly conversation: Conversation;
  readonly #notes: string[];
  /** Of the last prompt. It holds again when that prompt's work is taken up after an interrupt. */
  #kit: Kit | undefined;

  private constructor(conversation: Conversation, notes: string[]) {
    this.run = conversation.run;
    this.conversation = conversation;
    this.#notes = notes;
  }

  static async open(
    agent: Agent,
    run: Run,
    spec: Pick<ConversationSpec, 'device' | 'signal'>,
  ): Promise<Chat> {
    const notes: string[] = [];
    // The system prompt must not speak of plan mode, which the user can leave at any time.
    const policy = { ...agent.policy, mode: 'manual' } as const;
    try {
      const conversation = await agent.converse({
        ...spec,
        run,
        policy,
        hooks: { inbox: () => notes.splice(0) },
      });
      conversation.policy = { ...conversation.policy, mode: agent.policy.mode };
      const chat = new Chat(conversation, notes);
      chat.keepLimits(agent.policy);
      return chat;
    } catch (error) {
      run.close();
      throw error;
    }
  }

  get prompts(): ReturnType<typeof promptsOf> {
    return promptsOf(this.run.entries);
  }

  get lastAnswer(): string | undefined {
    return transcriptOf(this.run.entries).findLast(({ role, text }) => role === 'assistant' && text !== '')
      ?.text;
  }

  get isUnfinished(): boolean {
    return ['interrupted', 'incomplete'].includes(this.run.record.status);
  }

  async compact(signal: AbortSignal, focus?: string): Promise<void> {
    if (historyOf(this.run.entries).length === 0) refuse('There is no conversation to summarise yet.');
    await this.amend(() => this.conversation.compact(signal, focus));
  }

  /** Takes `notes` out of their list once the model has them. Without a prompt, interrupted work goes on. */
  async send(prompt: string | undefined, notes: string[], given: SendOptions, kit?: Kit): Promise<Outcome> {
    const { conversation, run } = this;
    if (prompt !== undefined) this.#kit = kit;
    const options = { tools: this.#kit?.own, ...given };
    const { tools } = conversation.policy;
    const only = this.#kit && [...this.#kit.usual, ...this.#kit.own.map(({ name }) => name)];
    conversation.policy = { ...conversation.policy, tools: only ?? tools };
    this.#wake();
    this.#notes.push(...notes.splice(0));
    try {
      const stop = await (prompt === undefined
        ? conversation.resume(options)
        : conversation.send(prompt, { ...options, typed: prompt }));
      return this.rest(await chatOutcome(run, stop));
    } catch (error) {
      return this.rest(cutShort(run.record, error, options.signal));
    } finally {
      conversation.policy = { ...conversation.policy, tools };
      notes.unshift(...this.#notes.splice(0));
    }
  }

  /** For a rewind or a compaction. The record then speaks of what is left. */
  async amend<T>(work: (run: Run) => Promise<T>): Promise<T> {
    const earlier = lastEntry(this.run.entries, 'run_ended');
    this.#wake();
    try {
      const result = await work(this.run);
      this.rest(await workOutcome(this.run));
      return result;
    } catch (error) {
      if (earlier) this.rest(earlier);
      throw error;
    }
  }

  /** At any time: a mode that is set between prompts comes back at a resume too. */
  keepLimits(policy: Policy): void {
    const { run } = this;
    if (!newLimits(run, policy)) return;
    const earlier = run.record.status === 'running' ? undefined : lastEntry(run.entries, 'run_ended');
    this.#wake();
    keepLimits(run, policy);
    if (earlier) this.rest(earlier);
  }

  /** Makes it the conversation that `--continue` opens. */
  markUsed(): void {
    const earlier = lastEntry(this.run.entries, 'run_ended');
    this.#wake();
    if (earlier) this.rest(earlier);
  }

  rest(outcome: Outcome): Outcome {
    this.run.append({ ...outcome, type: 'run_ended' });
    return outcome;
  }

  async close(): Promise<void> {
    await this.conversation.close();
    this.run.close();
  }

  #wake(): void {
    if (this.run.record.status !== 'running') this.run.append({ type: 'run_resumed' });
  }
}
