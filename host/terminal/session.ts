// What the TUI and the REPL share: one user, one workspace, and one piece of work at a time.
import { existsSync } from 'node:fs';
import { Exit, type ExitCode, MossError, refuse } from '../../shared/error.ts';
import { didYouMean } from '../../shared/spelling.ts';
import type { AgentFlags } from '../app/commands/agent-flags.ts';
import { loadSettings, type Settings } from '../config/settings.ts';
import type { ModelFlags } from '../config/sources.ts';
import type { Agent } from '../conversation/agent.ts';
import type { Conversation } from '../conversation/conversation.ts';
import { keepLimits } from '../conversation/limits.ts';
import { loadExtensions } from '../extensions/load.ts';
import type { Extensions } from '../extensions/plugin.ts';
import { addUsage, NO_USAGE } from '../ledger/fold.ts';
import type { Entry, Listener } from '../ledger/events.ts';
import { stricterMode, withAllowed, type Mode, type Policy } from '../policy/policy.ts';
import { createAgent } from '../app/agent/create.ts';
import { policyFor, restoredLimits } from '../app/agent/policy.ts';
import type { Chat } from '../app/chat/chat.ts';
import { parseTyped, type SlashCommand, type Typed } from './command.ts';
import { Feed } from './feed.ts';
import { Questions } from './questions.ts';
import type { Block, Screen } from './screen.ts';
import { Steering } from './steering.ts';
import type { Style } from '../view/colour.ts';
import { paragraph } from './views/layout.ts';
import { errorView } from './views/messages.ts';

type Action = SlashCommand['run'];

/** What typed text can set off. */
export interface Repertoire {
  commands(extensions: Extensions): SlashCommand[];
  prompt: Action;
  shell: Action;
}

const MODE_CYCLE: Mode[] = ['manual', 'accept-edits', 'plan', 'full'];

export class Session {
  readonly screen: Screen;
  readonly feed: Feed;
  readonly questions: Questions;
  readonly steering = new Steering();
  /** Typed during a run, to follow it. */
  readonly queue: string[] = [];
  /** For the model, with the next prompt. */
  readonly notes: string[] = [];
  /** The runs that this session has worked in. */
  readonly runIds = new Set<string>();
  settings: Settings;
  commands: SlashCommand[] = [];
  chat: Chat | undefined;
  /** The conversation that a tangent has left waiting. */
  mainChat: Chat | undefined;
  device: string | undefined;
  style: string | undefined;
  /** The most replies that the model may give to one prompt. */
  maxTurns: number | undefined;
  /** The one thing to do next, if there is one. */
  next = '';
  usage = NO_USAGE;
  /** Of the latest work that went wrong, for a script that pipes its lines in. */
  exitCode: ExitCode = Exit.ok;
  work: { controller: AbortController; startedAt: number } | undefined;
  /** Resolves when the user has asked to leave. */
  readonly left: Promise<void>;
  readonly #repertoire: Repertoire;
  /** The names of child runs, by id. */
  readonly #children = new Map<string, string>();
  #flags: AgentFlags;
  #policy: Policy;
  #agent: Agent | undefined;
  #idle: Promise<void> = Promise.resolve();
  #hasLeft = false;
  #onLeft = (): void => {};

  constructor(screen: Screen, settings: Settings, flags: AgentFlags, repertoire: Repertoire) {
    this.screen = screen;
    this.settings = settings;
    this.feed = new Feed(screen);
    this.left = new Promise((resolve) => (this.#onLeft = resolve));
    this.questions = new Questions(screen, {
      onAsk: () => this.ring(),
      onAlways: (rules) => this.#allow(rules),
      onBackOut: () => this.interrupt(),
    });
    this.#repertoire = repertoire;
    this.#flags = flags;
    this.#policy = policyFor(settings, flags);
  }

  get workspace(): string {
    return this.settings.workspace;
  }

  get policy(): Policy {
    return this.#policy;
  }

  /** With the mode and the rules as they are now. Throws where no model is set up. */
  get agent(): Agent {
    this.#agent ??= this.#createAgent(this.settings, this.#flags);
    return { ...this.#agent, policy: { ...this.#policy, tighten: this.#tighten }, resumedPolicy: undefined };
  }

  /** The model and the permissions as they are now. */
  get flags(): AgentFlags {
    return { ...this.#flags, permissionMode: this.#policy.mode };
  }

  /** Undefined where none is set up. */
  get modelId(): string | undefined {
    return this.#agent?.model.id;
  }

  readonly listener: Listener = (event, runId) => {
    if (event.type === 'child_enrolled') this.#children.set(event.childId, event.name);
    const child = this.#children.get(runId);
    // Its parent accounts for what a child spends, and says how it ended.
    if (child !== undefined) return this.feed.overhear(child, event);
    this.runIds.add(runId);
    if (event.type === 'turn' || event.type === 'spent') this.usage = addUsage(this.usage, event.usage);
    const steered =
      event.type === 'user_message' && event.from === 'user' && this.steering.delivered(event.text);
    if (steered) this.screen.echo(steered);
    this.feed.hear(event);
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

  setMode(mode: Mode): void {
    this.#changePolicies((policy) => ({ ...policy, mode }));
  }

  /** Holds the session to what a run that it resumes was held to. */
  restoreLimits(entries: readonly Entry[]): void {
    const restored = restoredLimits(this.#policy, entries);
    if (!restored) return;
    this.#flags = { ...this.#flags, ...restored.options };
    this.#policy = policyFor(this.settings, this.#flags);
    const { mode, confinement, hasSandbox, rules } = this.#policy;
    for (const open of this.#conversations)
      open.policy = { ...open.policy, mode, confinement, hasSandbox, rules };
    this.say(restored.notice, 'yellow');
  }

  /** Takes back a rule of a flag or an "always". Whether there was one. */
  async dropRule(rule: string): Promise<boolean> {
    const { allow = [], deny = [] } = this.#flags;
    const isOther = (text: string): boolean => text.trim() !== rule;
    if ([...allow, ...deny].every(isOther)) return false;
    this.#flags = { ...this.#flags, allow: allow.filter(isOther), deny: deny.filter(isOther) };
    await this.reload();
    return true;
  }

  cycleMode(): void {
    this.setMode(MODE_CYCLE[MODE_CYCLE.indexOf(this.#policy.mode) + 1] ?? 'manual');
  }

  /** Lets typed messages and a change of mode reach this conversation, until the work ends. */
  attend(conversation: Conversation): void {
    conversation.policy = { ...conversation.policy, mode: this.#policy.mode };
    this.steering.attach(conversation);
  }

  /** Gives what is wrong with the files that were skipped. */
  async loadCommands(): Promise<string[]> {
    const extensions = await loadExtensions(this.settings);
    this.commands = this.#repertoire.commands(extensions);
    return extensions.problems;
  }

  /** Reads the settings again, for a command that has changed them. The mode stays. */
  async reload(): Promise<void> {
    this.settings = loadSettings(this.workspace, this.#flags);
    await this.loadCommands();
    this.#agent &&= this.#createAgent(this.settings, this.#flags);
    const { rules, deniedByCaller } = policyFor(this.settings, this.#flags);
    this.#changePolicies((policy) => ({ ...policy, rules, deniedByCaller }));
  }

  /** For this session only. Throws, and changes nothing, if there is no such model. */
  useModel(change: ModelFlags): void {
    const flags = { ...this.#flags, ...change };
    const settings = loadSettings(this.workspace, flags);
    this.#agent = this.#createAgent(settings, flags);
    [this.#flags, this.settings] = [flags, settings];
    for (const conversation of this.#conversations) conversation.model = this.#agent.model;
  }

  /** Does one piece of work with these flags on top of the session's own. */
  async withFlags(given: AgentFlags, work: () => Promise<void>): Promise<void> {
    const before = [this.#flags, this.settings, this.#policy, this.#agent] as const;
    const [allow, deny] = (['allow', 'deny'] as const).map((list) => [
      ...(this.#flags[list] ?? []),
      ...(given[list] ?? []),
    ]);
    try {
      this.#flags = { ...this.flags, ...given, allow, deny };
      this.settings = loadSettings(this.workspace, this.#flags);
      this.#policy = policyFor(this.settings, this.#flags);
      this.#agent = undefined;
      await work();
    } finally {
      [this.#flags, this.settings, this.#policy, this.#agent] = before;
      const { mode, rules } = this.#policy;
      this.#changePolicies((policy) => ({ ...policy, mode, rules }));
    }
  }

  /** Resolves when all work is done. During a run a message steers it, unless `waits` queues it. */
  submit(line: string, { waits = false } = {}): Promise<void> {
    if (line.trim() === '' || this.#hasLeft) return this.#idle;
    const typed = this.#parse(line);
    if (!this.work) return this.start(line);
    if (typed.kind === 'command' && this.#find(typed.name)?.isInstant) {
      this.screen.echo(line);
      void this.#attempt((signal) => this.#act(typed, signal), new AbortController().signal);
    } else if (waits || typed.kind !== 'prompt' || !this.steering.add(typed.text)) this.queue.push(line);
    this.screen.refresh();
    return this.#idle;
  }

  /** Begins work on an idle session: a typed line, or something that nobody typed. */
  start(first: string | ((signal: AbortSignal) => Promise<void>)): Promise<void> {
    this.#idle = this.#workThrough(first);
    return this.#idle;
  }

  interrupt(): void {
    this.work?.controller.abort();
    this.screen.refresh();
  }

  leave(): void {
    this.#hasLeft = true;
    this.queue.length = 0;
    this.interrupt();
    this.#onLeft();
  }

  /** Ends the conversation, and what it keeps alive. The next prompt begins a new one. */
  async closeChats(): Promise<void> {
    const chats = [this.chat, this.mainChat];
    this.chat = this.mainChat = undefined;
    for (const chat of chats) await chat?.close();
  }

  async close(): Promise<void> {
    this.leave();
    await this.#idle;
    await this.closeChats();
  }

  /** A lane keeps the policy that it began with. A stricter mode or a change of rules binds it all the same. */
  readonly #tighten = (policy: Policy): Policy => {
    const { mode, rules } = this.#policy;
    const allow = policy.rules.allow.filter(({ text }) => rules.allow.some((rule) => rule.text === text));
    const [ask, deny] = [policy.rules.ask.concat(rules.ask), policy.rules.deny.concat(rules.deny)];
    return { ...policy, mode: stricterMode(policy.mode, mode), rules: { allow, ask, deny } };
  };

  get #conversations(): Conversation[] {
    return [this.chat, this.mainChat, this.steering].flatMap((holder) => holder?.conversation ?? []);
  }

  #createAgent(settings: Settings, flags: AgentFlags): Agent {
    const onWarning = (text: string): void => this.say(text, 'yellow');
    return createAgent(settings, { ...flags, model: undefined, user: this.questions, onWarning });
  }

  #changePolicies(change: (policy: Policy) => Policy): void {
    this.#policy = change(this.#policy);
    for (const conversation of this.#conversations) conversation.policy = change(conversation.policy);
    for (const chat of [this.chat, this.mainChat]) chat?.keepLimits(this.#policy);
    const working = this.steering.conversation?.run;
    if (working?.record.status === 'running') keepLimits(working, this.#policy);
    this.screen.refresh();
  }

  /** "Always" holds for every conversation and goal from now on, also after a reload. */
  #allow(rules: string[]): void {
    this.#flags = { ...this.#flags, allow: [...(this.#flags.allow ?? []), ...rules] };
    this.#changePolicies((policy) => withAllowed(policy, rules));
  }

  #find(name: string): SlashCommand | undefined {
    return this.commands.find((command) => command.name === name || command.aliases?.includes(name));
  }

  #parse(line: string): Typed {
    return parseTyped(line, (path) => !this.#find(path.slice(1).toLowerCase()) && existsSync(path));
  }

  async #act(typed: Typed, signal: AbortSignal): Promise<void> {
    if (typed.kind !== 'command') return this.#repertoire[typed.kind](this, typed.text, signal);
    const names = this.commands.map(({ name }) => name);
    const command =
      this.#find(typed.name) ??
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

  async #workThrough(first: Parameters<Session['start']>[0]): Promise<void> {
    for (let job: typeof first | undefined = first; job !== undefined; job = this.queue.shift()) {
      const controller = new AbortController();
      this.work = { controller, startedAt: performance.now() };
      const line = job;
      if (typeof line === 'string') this.screen.echo(line);
      const work =
        typeof line === 'string' ? (signal: AbortSignal) => this.#act(this.#parse(line), signal) : line;
      const wentThrough = await this.#attempt(work, controller.signal);
      this.feed.rest();
      this.queue.unshift(...this.steering.detach());
      // What was typed ahead counted on work that did not happen.
      if (!wentThrough && this.queue.length > 0) this.screen.offer(this.queue.splice(0).join('\n'));
    }
    this.work = undefined;
    this.screen.refresh();
  }
}
