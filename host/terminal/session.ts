// What the TUI and the REPL share: one user, one workspace, and one piece of work at a time.
import { existsSync } from 'node:fs';
import { Exit, type ExitCode, MossError, refuse } from '../../shared/error.ts';
import { didYouMean } from '../../shared/spelling.ts';
import { openLaneIds, pauseLanes } from '../app/chat/lanes.ts';
import { ChatSession, type CommandFile } from '../app/chat/session.ts';
import type { AgentFlags } from '../app/commands/agent-flags.ts';
import type { Candidate } from '../app/settings/choices.ts';
import type { Settings } from '../config/settings.ts';
import type { Conversation } from '../conversation/conversation.ts';
import type { Listener } from '../ledger/events.ts';
import type { Mode } from '../policy/policy.ts';
import type { Style } from '../view/colour.ts';
import { Background } from './background.ts';
import { farewellView } from './farewell.ts';
import { Feed } from './feed.ts';
import { Questions } from './questions.ts';
import type { Block, Screen } from './screen.ts';
import { Steering } from './steering.ts';
import { parseTyped, type Typed } from './typed.ts';
import { paragraph } from './views/layout.ts';
import { errorView } from './views/messages.ts';

/** A slash command is a file in commands/, listed in registry.ts. It may throw: the session shows the error. */
export interface SlashCommand {
  name: string;
  aliases?: string[];
  /** What may follow the name. Without it, anything that does is refused. */
  usage?: string;
  summary: string;
  /** Runs at once, also while the model works. Any other waits for its turn. */
  isInstant?: boolean | ((session: Session) => boolean);
  /** It can be typed, and no list offers it. */
  isUnlisted?: boolean;
  /** What completion offers after these words, besides the lower-case words of `usage`. */
  values?(session: Session, before: string[]): Candidate[];
  /** `text` is what follows the name. Esc aborts `signal`. */
  run(session: Session, text: string, signal: AbortSignal): void | Promise<void>;
}

type Action = SlashCommand['run'];

/** A typed line, or something that nobody typed. */
type Job = string | ((signal: AbortSignal) => Promise<void>);

/** What typed text can set off. */
export interface Handlers {
  commands(files: CommandFile[]): SlashCommand[];
  prompt: Action;
  shell: Action;
}

const MODE_CYCLE: Mode[] = ['manual', 'accept-edits', 'plan', 'auto', 'full'];

export class Session extends ChatSession {
  readonly screen: Screen;
  readonly feed: Feed;
  readonly questions: Questions;
  readonly steering = new Steering();
  readonly background: Background = new Background(this);
  /** Typed during a run, to follow it. */
  readonly queue: string[] = [];
  /** Kept to the end, since a message may be queued, rewound or recalled. */
  readonly pastes: string[] = [];
  commands: SlashCommand[] = [];
  /** The one thing to do next, if there is one. */
  next = '';
  /** Of the latest work that went wrong, for a script that pipes its lines in. */
  exitCode: ExitCode = Exit.ok;
  work: { controller: AbortController; startedAt: number } | undefined;
  /** The user's own editor has the terminal, and Ctrl+C is meant for that. */
  isInEditor = false;
  /** Resolves when the user has asked to leave. */
  readonly left: Promise<void>;
  readonly #handlers: Handlers;
  readonly #children = new Set<string>();
  #idle: Promise<void> = Promise.resolve();
  /** The commands that run beside the work. */
  #instants: Promise<unknown> = Promise.resolve();
  #instead: Job | undefined;
  readonly #leaving = new AbortController();
  #onLeft = (): void => {};

  constructor(screen: Screen, settings: Settings, flags: AgentFlags, handlers: Handlers) {
    super(settings, flags);
    this.screen = screen;
    this.feed = new Feed(screen);
    this.left = new Promise((resolve) => (this.#onLeft = resolve));
    this.questions = new Questions(screen, {
      onAsk: () => this.ring(),
      onAlways: (rules) => this.allow(rules),
      onBackOut: () => this.interrupt(),
      onStillAtWork: () => this.#pauseLanes(),
    });
    this.#handlers = handlers;
  }

  readonly listener: Listener = (event, runId) => {
    if (event.type === 'child_enrolled') this.#children.add(event.childId);
    // Its parent accounts for what a child spends, and says how it ended.
    if (this.#children.has(runId)) return this.feed.overhear(event);
    this.account(event, runId);
    const steered =
      event.type === 'user_message' && event.from === 'user' && this.steering.delivered(event.text);
    if (steered) this.screen.echo(steered);
    this.feed.hear(event);
    // The model takes its mail after these, which may be before the next look.
    if (event.type === 'turn' || event.type === 'tool_finished') this.background.lookForMail();
  };

  show(block: Block): void {
    this.screen.show(block);
  }

  say(text: string, style?: Style): void {
    this.screen.show(paragraph(text, style));
  }

  ring(): void {
    if (this.settings.inputs.user.terminal?.bell && process.stdout.isTTY) process.stdout.write('\x07');
  }

  cycleMode(): void {
    this.setMode(MODE_CYCLE[MODE_CYCLE.indexOf(this.policy.mode) + 1] ?? 'manual');
  }

  /** Lets typed messages and a change of mode reach this conversation, until the work ends. */
  attend(conversation: Conversation): void {
    conversation.policy = { ...conversation.policy, mode: this.policy.mode };
    conversation.pastes = this.pastes;
    this.steering.attach(conversation);
  }

  protected onCommands(files: CommandFile[]): void {
    this.commands = this.#handlers.commands(files);
  }

  /** Resolves when all work is done. During a run a message steers it, unless `waits` queues it. */
  submit(line: string, { waits = false } = {}): Promise<void> {
    if (line.trim() === '' || this.#leaving.signal.aborted) return this.#idle;
    const typed = this.#parse(line);
    if (!this.work) return this.start(line);
    const isInstant = typed.kind === 'command' && this.find(typed.name)?.isInstant;
    if (typeof isInstant === 'function' ? isInstant(this) : isInstant) {
      this.screen.echo(line);
      const done = this.#attempt((signal) => this.#act(typed, signal), this.#leaving.signal);
      this.#instants = Promise.all([this.#instants, done]);
    } else if (waits || typed.kind !== 'prompt' || !this.steering.add(typed.text)) this.queue.push(line);
    this.screen.refresh();
    return this.#idle;
  }

  find(name: string): SlashCommand | undefined {
    return this.commands.find((command) => command.name === name || command.aliases?.includes(name));
  }

  /** Takes back the last message that waits. */
  withdraw(): string | undefined {
    return this.queue.pop() ?? this.steering.withdraw();
  }

  /** Stops the work, and does this in its place. What waits goes on waiting. */
  replaceWork(job: Job): void {
    this.#instead = job;
    this.interrupt();
  }

  /** Begins work on an idle session. */
  start(first: Job): Promise<void> {
    this.#idle = this.#workThrough(first);
    return this.#idle;
  }

  interrupt(): void {
    this.work?.controller.abort();
    this.screen.refresh();
  }

  leave(): void {
    this.#leaving.abort();
    this.#instead = undefined;
    this.queue.length = 0;
    this.interrupt();
    this.#onLeft();
  }

  async close(): Promise<void> {
    this.leave();
    await this.#idle;
    this.background.close();
    const farewell = process.stdin.isTTY ? farewellView(this) : undefined;
    if (farewell) this.show(farewell);
    await this.closeChats();
  }

  protected get user(): Questions {
    return this.questions;
  }

  protected get working(): Conversation | undefined {
    return this.steering.conversation;
  }

  protected get signal(): AbortSignal | undefined {
    return this.work?.controller.signal;
  }

  protected warn(text: string): void {
    this.say(text, 'yellow');
  }

  protected onPolicyChange(): void {
    this.screen.refresh();
  }

  async #pauseLanes(): Promise<void> {
    // A goal says itself that it is paused, and how to go on.
    const isNews = !this.feed.progress.phase && openLaneIds(this).length > 0;
    await pauseLanes(this);
    if (isNews)
      this.say('The lanes are paused. They go on with your next prompt, and /stop stops them.', 'yellow');
  }

  #parse(line: string): Typed {
    return parseTyped(line, (path) => !this.find(path.slice(1).toLowerCase()) && existsSync(path));
  }

  async #act(typed: Typed, signal: AbortSignal): Promise<void> {
    if (typed.kind !== 'command') return this.#handlers[typed.kind](this, typed.text, signal);
    const names = this.commands.map(({ name }) => name);
    const command =
      this.find(typed.name) ??
      refuse(`There is no command /${typed.name}.${didYouMean(typed.name, names)}`, '/help');
    if (command.usage === undefined && typed.text !== '')
      refuse(`/${command.name} takes nothing after it, so nothing was done.`, `/${command.name}`);
    return command.run(this, typed.text, signal);
  }

  /** Whether it went through. */
  async #attempt(work: (signal: AbortSignal) => Promise<void>, signal: AbortSignal): Promise<boolean> {
    try {
      await work(signal);
      return !signal.aborted;
    } catch (error) {
      this.show(signal.aborted ? paragraph('Interrupted.', 'yellow') : errorView(error));
      this.exitCode = signal.aborted
        ? Exit.interrupted
        : error instanceof MossError
          ? error.exitCode
          : Exit.unproven;
      return false;
    }
  }

  /** In one draft, a command would take the messages below it for its arguments, or run them in a shell. */
  #giveBack(lines: string[]): void {
    const messages = lines.filter((line) => this.#parse(line).kind === 'prompt');
    const commands = lines.filter((line) => !messages.includes(line));
    if (commands.length > 0) this.say(`Not run, and Up recalls it:\n${commands.join('\n')}`, 'yellow');
    if (messages.length > 0) this.screen.offer(messages.join('\n'));
  }

  async #workThrough(first: Job): Promise<void> {
    for (let job: Job | undefined = first; job !== undefined; job = this.#instead ?? this.queue.shift()) {
      this.#instead = undefined;
      const controller = new AbortController();
      this.work = { controller, startedAt: performance.now() };
      const line = job;
      if (typeof line === 'string') this.screen.echo(line);
      const work =
        typeof line === 'string' ? (signal: AbortSignal) => this.#act(this.#parse(line), signal) : line;
      const wentThrough = await this.#attempt(work, controller.signal);
      this.feed.rest();
      this.queue.unshift(...this.steering.detach());
      // One may be asking a question, whose answer the next work counts on.
      await this.#instants;
      this.feed.keepLanes(openLaneIds(this));
      // What was typed ahead counted on work that did not happen.
      if (!wentThrough && !this.#instead) this.#giveBack(this.queue.splice(0));
    }
    this.work = undefined;
    this.screen.refresh();
  }
}
