// A user who stays from prompt to prompt: the model and the permissions as they are now, and the open
// conversations. The terminal adds a screen to it.
import { refuse } from '../../../shared/error.ts';
import { loadSettings, type Settings } from '../../config/settings.ts';
import type { ModelFlags } from '../../config/sources.ts';
import type { Agent } from '../../conversation/agent.ts';
import type { Conversation } from '../../conversation/conversation.ts';
import type { User } from '../../conversation/hooks.ts';
import { keepLimits } from '../../conversation/limits.ts';
import { deleteSession, findSession, forkSession } from '../sessions/store.ts';
import { slashCommands } from '../../extensions/commands.ts';
import { loadExtensions } from '../../extensions/load.ts';
import type { Entry, Listener } from '../../ledger/events.ts';
import { addUsage, NO_USAGE } from '../../ledger/fold.ts';
import { Run } from '../../ledger/run.ts';
import { findRun } from '../../ledger/store.ts';
import { stricterMode, withAllowed, withNamed, type Mode, type Policy } from '../../policy/policy.ts';
import { createAgent } from '../agent/create.ts';
import { policyFor, restoredLimits } from '../agent/policy.ts';
import type { AgentFlags } from '../commands/agent-flags.ts';
import { Chat, startChatRun, titleFor } from './chat.ts';
import { workOutcome } from './outcome.ts';

export interface SessionFlags extends AgentFlags {
  /** A saved conversation: its id, or `latest`. */
  resume?: string;
  maxTurns?: number;
  device?: string;
}

export type CommandFile = ReturnType<typeof slashCommands>[number];

export abstract class ChatSession {
  /** For the model, with the next prompt. */
  readonly notes: string[] = [];
  /** The runs that this session has worked in. */
  readonly runIds = new Set<string>();
  settings: Settings;
  chat: Chat | undefined;
  /** The conversation that a tangent has left waiting. */
  mainChat: Chat | undefined;
  device: string | undefined;
  style: string | undefined;
  /** The most replies that the model may give to one prompt. */
  maxTurns: number | undefined;
  usage = NO_USAGE;
  abstract readonly listener: Listener;
  #flags: AgentFlags;
  #policy: Policy;
  #agent: Agent | undefined;
  /** The length of a tangent's log before its first prompt. */
  #tangentStart = 0;
  /** What /observe chose. It outlasts the flags of one goal. */
  #observes: boolean | undefined;

  constructor(settings: Settings, flags: AgentFlags) {
    this.settings = settings;
    this.#flags = flags;
    this.#policy = policyFor(settings, flags);
  }

  protected abstract get user(): User;
  /** The conversation that is at work, which may be a goal's. */
  protected abstract get working(): Conversation | undefined;
  /** Stops the work that is under way. */
  protected abstract get signal(): AbortSignal | undefined;
  protected abstract warn(text: string): void;
  protected abstract onPolicyChange(): void;
  protected abstract onCommands(files: CommandFile[]): void;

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

  get isObserved(): boolean {
    return this.#flags.observe ?? false;
  }

  /** Undefined where none is set up. */
  get modelId(): string | undefined {
    return this.#agent?.model.id;
  }

  setMode(mode: Mode): void {
    this.#changePolicies((policy) => ({ ...policy, mode }));
  }

  /** From the next step, also in the middle of a goal. */
  async observe(isOn: boolean): Promise<void> {
    const { agent } = this;
    this.#flags = { ...this.#flags, observe: (this.#observes = isOn) };
    const { setObserved } = await import('../../lanes/observer.ts');
    for (const conversation of this.conversations) await setObserved({ agent, conversation }, isOn);
  }

  /** Holds the session to what a run that it resumes was held to. */
  restoreLimits(entries: readonly Entry[]): void {
    const restored = restoredLimits(this.#policy, entries);
    if (!restored) return;
    this.#flags = { ...this.#flags, ...restored.options };
    this.#policy = policyFor(this.settings, this.#flags);
    const { mode, confinement, hasSandbox, rules } = this.#policy;
    for (const open of this.conversations)
      open.policy = { ...open.policy, mode, confinement, hasSandbox, rules };
    this.warn(restored.notice);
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
    for (const conversation of this.conversations) conversation.switchModel(this.#agent.model);
  }

  /** Does one piece of work with these flags on top of the session's own. What the user chooses meanwhile stays. */
  async withFlags(given: AgentFlags, work: () => Promise<void>): Promise<void> {
    const before = [this.#flags, this.settings, this.#policy, this.#agent] as const;
    const ownMode = this.#policy.mode;
    const [allow = [], deny] = (['allow', 'deny'] as const).map((list) => [
      ...(this.#flags[list] ?? []),
      ...(given[list] ?? []),
    ]);
    let firstMode = ownMode;
    try {
      this.#flags = { ...this.flags, ...given, allow, deny };
      this.settings = loadSettings(this.workspace, this.#flags);
      this.#policy = policyFor(this.settings, this.#flags);
      firstMode = this.#policy.mode;
      this.#agent = undefined;
      await work();
    } finally {
      const always = this.#flags.allow?.slice(allow.length) ?? [];
      const mode = this.#policy.mode === firstMode ? ownMode : this.#policy.mode;
      [this.#flags, this.settings, this.#policy, this.#agent] = before;
      this.#flags = { ...this.#flags, observe: this.#observes ?? this.#flags.observe };
      const { rules } = this.#policy;
      this.#changePolicies((policy) => ({ ...policy, mode, rules }));
      this.allow(always);
    }
  }

  /** Ends the conversation, and what it keeps alive. The next prompt begins a new one. */
  async closeChats(): Promise<void> {
    const chats = [this.chat, this.mainChat];
    this.chat = this.mainChat = undefined;
    for (const chat of chats) await chat?.close();
  }

  /** Reads the Markdown commands, and gives what is wrong with the files that were skipped. */
  async loadCommands(): Promise<string[]> {
    const extensions = await loadExtensions(this.settings);
    this.onCommands(slashCommands(extensions));
    return extensions.problems;
  }

  /** The current conversation, or a new one with this title. */
  async openChat(title: string): Promise<Chat> {
    const { agent } = this;
    return (this.chat ??= await this.#open(agent, startChatRun(agent, title, this.listener)));
  }

  /** Makes a saved conversation the current one, within the limits that it last ran under unless `keepsMode`. */
  async resumeChat(reference: string, keepsMode: boolean): Promise<Chat> {
    const { id, entries } = findSession(this.workspace, reference);
    if (id === this.chat?.run.id) refuse('That is this conversation.');
    if (id === this.mainChat?.run.id) refuse('That conversation waits behind this tangent.', '/tangent');
    if (!keepsMode) this.restoreLimits(entries);
    const chat = await this.#reopen(id);
    await this.closeChats();
    return (this.chat = chat);
  }

  /** Goes on in a copy of the conversation. The original waits as `mainChat`. */
  async stepAside(prompt: string): Promise<void> {
    const { workspace, chat } = this;
    if (!chat) refuse('There is no conversation to step aside from yet.');
    const original = findSession(workspace, chat.run.id);
    const copy = await this.#reopen(
      forkSession(workspace, original, 'Tangent', titleFor(prompt) || undefined),
    );
    if (!chat.isUnfinished) copy.rest(await workOutcome(copy.run));
    copy.conversation.policy = withNamed(copy.conversation.policy, chat.conversation.policy.named);
    [this.chat, this.mainChat, this.#tangentStart] = [copy, chat, copy.run.entries.length];
  }

  /** Returns to the main conversation. A tangent in which nothing was said or rewound is not kept. */
  async stepBack(): Promise<void> {
    const { workspace, chat: tangent, mainChat } = this;
    if (!tangent || !mainChat) return;
    [this.chat, this.mainChat] = [mainChat, undefined];
    await tangent.close();
    // A rewind's entry is all that keeps the files that it replaced.
    const own = tangent.run.entries.slice(this.#tangentStart);
    if (!own.some(({ type }) => type === 'user_message' || type === 'rewound'))
      deleteSession(workspace, findSession(workspace, tangent.run.id));
    mainChat.markUsed();
  }

  /** Gives the open conversations the tools that a new one would get. Their background jobs end. */
  async renewChats(): Promise<void> {
    for (const place of ['chat', 'mainChat'] as const) {
      const old = this[place];
      if (!old) continue;
      this[place] = undefined;
      await old.conversation.close();
      const chat = await Chat.open(this.agent, old.run, { device: this.device });
      chat.conversation.policy = withNamed(chat.conversation.policy, old.conversation.policy.named);
      this[place] = chat;
    }
  }

  protected account(event: Parameters<Listener>[0], runId: string): void {
    this.runIds.add(runId);
    if (event.type === 'turn' || event.type === 'spent') this.usage = addUsage(this.usage, event.usage);
  }

  #open(agent: Agent, run: Run): Promise<Chat> {
    return Chat.open(agent, run, { device: this.device, signal: this.signal });
  }

  /** Opening a saved conversation leaves its record as it was. */
  async #reopen(id: string): Promise<Chat> {
    const { status, verdict, exitCode, reason, next, authority } = findRun(this.workspace, id).record;
    const chat = await this.#open(this.agent, Run.resume(this.workspace, id, this.listener));
    if (status !== 'running' && exitCode !== null)
      chat.rest({
        status,
        verdict,
        exitCode,
        reason,
        next: next ?? undefined,
        authority: authority ?? undefined,
      });
    return chat;
  }

  /** A lane keeps the policy that it began with. A stricter mode or a change of rules binds it all the same. */
  readonly #tighten = (policy: Policy): Policy => {
    const { mode, rules } = this.#policy;
    const allow = policy.rules.allow.filter(({ text }) => rules.allow.some((rule) => rule.text === text));
    const [ask, deny] = [policy.rules.ask.concat(rules.ask), policy.rules.deny.concat(rules.deny)];
    return { ...policy, mode: stricterMode(policy.mode, mode), rules: { allow, ask, deny } };
  };

  /** The one at work comes first. */
  get conversations(): Conversation[] {
    return [...new Set([this.working, this.chat?.conversation, this.mainChat?.conversation])].flatMap(
      (open) => open ?? [],
    );
  }

  #createAgent(settings: Settings, flags: AgentFlags): Agent {
    const onWarning = (text: string): void => this.warn(text);
    const observe = (): boolean => this.isObserved;
    return createAgent(settings, { ...flags, observe, model: undefined, user: this.user, onWarning });
  }

  #changePolicies(change: (policy: Policy) => Policy): void {
    this.#policy = change(this.#policy);
    for (const conversation of this.conversations) conversation.policy = change(conversation.policy);
    for (const chat of [this.chat, this.mainChat]) chat?.keepLimits(this.#policy);
    const working = this.working?.run;
    if (working?.record.status === 'running') keepLimits(working, this.#policy);
    this.onPolicyChange();
  }

  /** "Always" holds for every conversation and goal from now on, also after a reload. */
  protected allow(rules: string[]): void {
    this.#flags = { ...this.#flags, allow: [...(this.#flags.allow ?? []), ...rules] };
    this.#changePolicies((policy) => withAllowed(policy, rules));
  }
}
