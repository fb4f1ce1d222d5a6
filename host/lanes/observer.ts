// A child run that watches the work. The run never waits for it, and it speaks only when the work has drifted.
import * as z from 'zod';
import type { Conversation, BackgroundWork } from '../conversation/conversation.ts';
import { promptsOf } from '../conversation/history.ts';
import { shorten } from '../conversation/output.ts';
import { defineTool, type Tool } from '../conversation/tool.ts';
import { messageOf } from '../../shared/error.ts';
import { entriesOf, type Entry } from '../ledger/events.ts';
import { runChild } from '../goal/child/child.ts';
import { enrolChild, type ChildSpec } from '../goal/child/setup.ts';
import { LONGEST_MAIL, postMail } from '../goal/mailbox.ts';
import type { LaneParent } from './lane.ts';

const NAME = 'observer';
const NOTE = 'Observer: ';
const LONGEST_PART = 2000;
const LATEST_PROMPTS = 3;
const MOST_CONCERNS = 5;
/** Two concerns are the same if they share this much of their letter pairs. Pairs, since Chinese has no spaces. */
const SAME_CONCERN = 0.6;

const TASK = `You watch another agent work. You get what the user asked, what the agent said, and the calls that it asked for.
If the work drifts from what the user asked (another problem, work that nobody wanted, a weakened test, a claim with no evidence), call raise_concern, once for each matter. Otherwise answer "ok". Most steps deserve no concern.`;

/** Tool results are left out: they are most of the tokens, and could carry injected instructions. */
function describe(entry: Entry): string[] {
  if (entry.type === 'user_message') return entry.from === 'user' ? [`User: ${entry.text}`] : [];
  if (entry.type !== 'turn') return [];
  const { text, toolCalls } = entry.message;
  return [
    ...(text ? [`Agent: ${text}`] : []),
    ...toolCalls.map((call) => `Call: ${call.name} ${call.arguments}`),
  ];
}

function pairsOf(text: string): Set<string> {
  const letters = Array.from(text.toLowerCase().replaceAll(/[^\p{L}\p{N}]/gu, ''));
  return new Set(letters.slice(1).map((letter, index) => letters[index] + letter));
}

function isAlike(a: string, b: string): boolean {
  const [ours, theirs] = [pairsOf(a), pairsOf(b)];
  const shared = [...ours].filter((pair) => theirs.has(pair)).length;
  return shared >= SAME_CONCERN * (ours.size + theirs.size - shared);
}

function concernTool({ run }: Conversation): Tool {
  return defineTool({
    name: 'raise_concern',
    description: 'Tell the agent and the user, in two sentences, how the work has left what the user asked.',
    input: z.strictObject({ concern: z.string().trim().min(1).max(1000) }),
    effects: () => [],
    async run({ concern }) {
      const raised = entriesOf(run.entries, 'notice').flatMap(({ text }) =>
        text.startsWith(NOTE) ? text.slice(NOTE.length) : [],
      );
      if (raised.some((earlier) => isAlike(earlier, concern)))
        return { text: 'Not sent: you have said that already.' };
      if (raised.length >= MOST_CONCERNS) return { text: 'Not sent: you have raised as many as you may.' };
      run.append({ type: 'notice', text: NOTE + concern });
      postMail(run.id, 'the observer', concern);
      return { text: 'Sent.' };
    },
  });
}

class Observer implements BackgroundWork {
  readonly #host: LaneParent;
  readonly #stop = new AbortController();
  readonly #stopListening: () => void;
  /** What has happened since it last looked. Steps pile up here while it thinks. */
  readonly #unseen: string[] = [];
  #watching: Promise<void> | undefined;

  constructor(host: LaneParent) {
    this.#host = host;
    const { run } = host.conversation;
    // One that joins late must know what was asked for.
    const [first, ...later] = promptsOf(run.entries).map(({ text }) => shorten(text, LONGEST_PART));
    if (first !== undefined)
      this.#unseen.push(...[run.record.goal, ...later.slice(-LATEST_PROMPTS)].map((text) => `User: ${text}`));
    this.#stopListening = run.listen((event) => {
      if (!('at' in event)) return;
      this.#unseen.push(...describe(event).map((part) => shorten(part, LONGEST_PART)));
      if (event.type === 'turn') this.#watching ??= this.#watch().finally(() => (this.#watching = undefined));
    });
  }

  async close(): Promise<void> {
    this.#stopListening();
    this.#stop.abort();
    await this.#watching;
  }

  async #watch(): Promise<void> {
    const { agent, conversation } = this.#host;
    const { run } = conversation;
    const { signal } = this.#stop;
    const tool = concernTool(conversation);
    const spec: ChildSpec = {
      name: NAME,
      task: TASK,
      tools: [tool],
      limits: { confinement: 'read-only', tools: [tool.name] },
      budget: { maxTurns: 400 },
    };
    // Yields first, so that the run's other listeners get this turn before the observer reacts to it.
    await Promise.resolve();
    try {
      while (this.#unseen.length > 0 && !signal.aborted) {
        postMail(
          enrolChild(run, NAME),
          'moss',
          shorten(this.#unseen.splice(0).join('\n'), LONGEST_MAIL - 100),
        );
        const parent = { agent: { ...agent, model: conversation.model }, run, policy: conversation.policy };
        const { record } = await runChild(parent, spec, { signal });
        if (record.status === 'incomplete' && !record.reason.includes('empty reply'))
          throw new Error(record.reason);
      }
    } catch (error) {
      this.#stopListening();
      run.append({ type: 'notice', text: `The observer has stopped: ${messageOf(error)}` });
    }
  }
}

const observers = new WeakMap<Conversation, Observer>();

/** Gives one of the user's own conversations an observer, or takes it away. It may be called at any time. */
export async function setObserved(host: LaneParent, isOn: boolean): Promise<void> {
  const { conversation } = host;
  const present = observers.get(conversation);
  if (!isOn) {
    observers.delete(conversation);
    await present?.close();
  } else if (!present && !conversation.isClosed && conversation.run.record.parentId === null) {
    const observer = new Observer(host);
    observers.set(conversation, observer);
    conversation.addBackgroundWork(observer);
  }
}
