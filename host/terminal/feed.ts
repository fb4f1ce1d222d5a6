// From a run's events to the screen: blocks for what is over, and state for what is going on.
import type { ToolCall } from '../../shared/message.ts';
import { replayed } from '../view/conversation.ts';
import type { Entry, LiveEvent } from '../ledger/events.ts';
import type { Measuring } from '../ledger/events/check.ts';
import { settledLength } from './paragraphs.ts';
import { advance, NO_PROGRESS, type Progress } from '../view/progress.ts';
import type { Block, Screen } from './screen.ts';
import { attemptView, commandView, searchView } from './views/attempt.ts';
import { paragraph } from './views/layout.ts';
import { callView, replyView, thoughtView, typedView, type Call } from './views/messages.ts';
import { describe } from '../view/events.ts';

function inputOf(call: ToolCall): unknown {
  try {
    return JSON.parse(call.arguments);
  } catch {
    return undefined;
  }
}

export class Feed {
  /** What the run is waiting for, if it has said so. */
  doing = '';
  /** The part of the reply that is not in the transcript yet. */
  draft = '';
  thought = '';
  /** What the user's own command has printed so far. */
  printed = '';
  progress: Progress = NO_PROGRESS;
  readonly running = new Map<string, Call>();
  readonly boards = new Map<string, Measuring>();
  readonly #screen: Screen;
  readonly #asked = new Map<string, Call>();
  #hasStreamed = false;
  #followsCall = false;

  constructor(screen: Screen) {
    this.#screen = screen;
  }

  hear(event: Entry | LiveEvent): void {
    if ('at' in event) {
      this.progress = advance(this.progress, event);
      this.#showEntry(event);
    } else this.#follow(event);
    this.#screen.refresh();
  }

  /** A child run shows only what it is doing now. */
  overhear(name: string, event: Entry | LiveEvent): void {
    if (event.type === 'measuring') this.boards.set(event.device, event);
    else if (event.type === 'tool_started') this.doing = `${name}: ${event.actions[0] ?? event.name}`;
    else if (event.type === 'phase') this.doing = `${name}: ${event.phase}`;
    this.#screen.refresh();
  }

  /** Shows a saved conversation as it went. */
  replay(entries: readonly Entry[]): void {
    for (const entry of replayed(entries)) {
      if (entry.type === 'user_message' && entry.from === 'user') this.#show(typedView(entry.text));
      else this.#showEntry(entry);
    }
    this.rest();
  }

  /** Takes up a goal where its log ends. */
  recall(entries: readonly Entry[]): void {
    this.progress = entries.reduce(advance, NO_PROGRESS);
  }

  /** The work is over. What it had begun to say stays on the screen. */
  rest(): void {
    this.#settleReply(this.draft);
    [this.doing, this.printed, this.progress, this.#followsCall] = ['', '', NO_PROGRESS, false];
    for (const map of [this.running, this.boards, this.#asked]) map.clear();
  }

  #show(block: Block, isCall = false): void {
    this.#screen.show(block, isCall && this.#followsCall);
    this.#followsCall = isCall;
  }

  #say(text: string): void {
    if (this.thought.trim() !== '') this.#show(thoughtView(this.thought));
    this.thought = '';
    if (text.trim() !== '') this.#show(replyView(text.trimEnd()));
  }

  #settleReply(text: string): void {
    this.#say(text);
    [this.draft, this.#hasStreamed] = ['', false];
  }

  #follow(event: LiveEvent): void {
    if (event.type === 'text_delta') {
      const text = this.draft + event.text;
      const settled = settledLength(text);
      this.#say(text.slice(0, settled));
      [this.draft, this.#hasStreamed] = [text.slice(settled), true];
    } else if (event.type === 'reasoning_delta') this.thought += event.text;
    else if (event.type === 'reply_restarted')
      [this.draft, this.thought, this.#hasStreamed] = ['', '', false];
    else if (event.type === 'progress') this.doing = event.text;
    else if (event.type === 'measuring') this.boards.set(event.device, event);
  }

  #showEntry(entry: Entry): void {
    const { screen } = describe(entry);
    if (screen) this.#show(paragraph(...screen), entry.type.startsWith('lane_'));
    else if (entry.type === 'turn') {
      for (const call of entry.message.toolCalls)
        this.#asked.set(call.id, { name: call.name, input: inputOf(call) });
      this.doing = '';
      this.#settleReply(this.#hasStreamed ? this.draft : entry.message.text);
    } else if (entry.type === 'approval_requested') {
      const call = this.#asked.get(entry.callId);
      if (call) call.wasPreviewed = entry.preview !== undefined;
      this.#followsCall = false;
    } else if (entry.type === 'tool_started') {
      this.running.set(entry.callId, {
        ...this.#asked.get(entry.callId),
        name: entry.name,
        input: entry.input,
      });
    } else if (entry.type === 'tool_finished') {
      const call = this.running.get(entry.callId) ?? this.#asked.get(entry.callId);
      this.running.delete(entry.callId);
      this.doing = '';
      this.#show(callView(call ?? { name: entry.name, input: undefined }, entry), true);
    } else if (entry.type === 'phase') this.doing = '';
    else if (entry.type === 'round_started') this.boards.clear();
    else if (entry.type === 'command_judged') this.#show(commandView(entry));
    else if (entry.type === 'attempt_weighed') this.#show(searchView(this.progress.weighed ?? []));
    else if (entry.type === 'attempt_judged' && this.progress.phase)
      this.#show(attemptView(entry, this.progress.attempts));
  }
}
