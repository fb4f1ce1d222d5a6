// The part of lanes that every conversation loads: a mailbox and the tools' names. The rest loads on first use.
import type { Agent } from '../conversation/agent.ts';
import type { Conversation, BackgroundWork } from '../conversation/conversation.ts';
import type { Tool } from '../conversation/tool.ts';
import { inboxOf } from '../goal/mailbox.ts';
import { rolesFrom, type Role, type RoleDefinition } from './roles.ts';
import { newsOf, openLanes } from './roster.ts';
import type { Team } from './team.ts';
import { laneTools } from './tools.ts';
import { registerRun } from './live-runs.ts';

const attached = new WeakMap<Conversation, Lanes>();

export class Lanes implements BackgroundWork {
  readonly #agent: Agent;
  readonly #conversation: Conversation;
  readonly #roles: Role[];
  #team: Promise<Team> | undefined;

  constructor(agent: Agent, conversation: Conversation, roles: Role[]) {
    this.#agent = agent;
    this.#conversation = conversation;
    this.#roles = roles;
  }

  team(): Promise<Team> {
    const host = { agent: this.#agent, conversation: this.#conversation };
    return (this.#team ??= import('./team.ts').then(({ Team }) => new Team(host, this.#roles)));
  }

  get awaited(): string | undefined {
    const open = openLanes(this.#conversation.run.entries);
    return open.length > 0 ? `Waiting for ${open.map(({ name }) => name).join(', ')}` : undefined;
  }

  /** Lanes that a pause or a crash left open go on with the conversation's first step. */
  async step(): Promise<string[]> {
    const { run } = this.#conversation;
    if (this.awaited !== undefined) (await this.team()).resume();
    return [...inboxOf(run), ...newsOf(run.entries)];
  }

  async close(): Promise<void> {
    await (await this.#team)?.close();
  }
}

/** The tools go into the conversation as it is made, and `attach` follows at once. */
export function prepareLanes(definitions: RoleDefinition[]): {
  tools: Tool[];
  attach(agent: Agent, conversation: Conversation): void;
} {
  const roles = rolesFrom(definitions);
  let own: Conversation;
  const { starters, rest } = laneTools(roles, async () => {
    const { Calls } = await import('./calls.ts');
    return new Calls(await teamOf(own), own);
  });
  function attach(agent: Agent, conversation: Conversation): void {
    own = conversation;
    const lanes = new Lanes(agent, conversation, roles);
    attached.set(conversation, lanes);
    conversation.addTools(rest);
    conversation.addBackgroundWork(lanes);
    if (conversation.run.record.parentId === null) registerRun(conversation.run);
  }
  return { tools: starters, attach };
}

export function teamOf(conversation: Conversation): Promise<Team> {
  const lanes = attached.get(conversation);
  if (!lanes) throw new Error('This conversation was not opened by an agent, so it has no lanes.');
  return lanes.team();
}
