// From a run's events to the screen: blocks for what is over, and state for what is going on.
import { LastLines } from '../../shared/last-lines.ts';
import type { ToolCall } from '../../shared/message.ts';
import { replayed } from '../view/conversation.ts';
import type { Entry, LiveEvent } from '../ledger/events.ts';
import type { Measuring } from '../ledger/events/check.ts';
import { settledLength } from './paragraphs.ts';
import { advance, NO_PROGRESS, type Progress } from '../view/progress.ts';
import type { Block, Screen } from './screen.ts';
import { attemptView, commandView, searchView } from './views/attempt.ts';
import type { LaneState } from './views/background.ts';
import { paragraph } from './views/layout.ts';
import { attachmentsView, callView, replyView, thoughtView, typedView, type Call } from './views/messages.ts';
import { describe } from '../view/events.ts';

const PRINTED_LINES = 5;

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
  progress: Progress = NO_PROGRESS;
  readonly running = new Map<string, Call>();
  readonly boards = new Map<string, Measuring>();
  /** The lanes and other child runs at work, by id. Lanes outlast an interrupt. */
  readonly lanes = new Map<string, LaneState>();
  #printed: string[] | LastLines = [];
  readonly #screen: Screen;
  readonly #asked = new Map<string, Call>();
  #hasStreamed = false;
  #followsCall = false;

  constructor(screen: Screen) {
    this.#screen = screen;
  }

  /** The last lines of the command that is running. */
  get printed(): string[] {
    return Array.isArray(this.#printed) ? this.#printed : this.#printed.take(PRINTED_LINES);
  }

  /** For a command of the user's own, which has no run to announce its output. */
  print(text: string): void {
    if (Array.isArray(this.#printed)) this.#printed = new LastLines();
    this.#printed.add(text);
  }

  endPrinting(): void {
    this.#printed = [];
  }

  keepLanes(ids: string[]): void {
    for (const id of this.lanes.keys()) if (!ids.includes(id)) this.lanes.delete(id);
  }

  hear(event: Entry | LiveEvent): void {
    if ('at' in event) {
      this.progress = advance(this.progress, event);
      this.#showEntry(event);
      if (event.type === 'lane_assigned')
        this.lanes.set(event.childId, { name: event.name, doing: 'waiting for its turn' });
      else if (event.type === 'lane_ended') this.lanes.delete(event.childId);
    } else this.#follow(event);
    this.#screen.refresh();
  }

  /** Of a child run's own events, only measurements are shown. Its parent says what it is doing. */
  overhear(event: Entry | LiveEvent): void {
    if (event.type === 'measuring') this.boards.set(event.device, event);
    this.#screen.refresh();
  }

  /** Shows a saved conversation as it went. */
  replay(entries: readonly Entry[]): void {
    for (const entry of replayed(entries)) {
      if (entry.type === 'user_message' && entry.from === 'user') this.#show(typedView(entry.text));
      this.#showEntry(entry);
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
    [this.doing, this.#printed, this.progress, this.#followsCall] = ['', [], NO_PROGRESS, false];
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
    else if (event.type === 'output') this.#printed = event.lines;
    else if (event.type === 'child_activity') {
      const { childId, name, doing, printed } = event;
      if (doing === '') this.lanes.delete(childId);
      else this.lanes.set(childId, { name, doing, printed });
    }
  }

  #showEntry(entry: Entry): void {
    const { screen } = describe(entry);
    if (screen) this.#show(paragraph(...screen), entry.type.startsWith('lane_'));
    else if (entry.type === 'user_message' && entry.attachments)
      this.#screen.show(attachmentsView(entry.attachments), true);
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
