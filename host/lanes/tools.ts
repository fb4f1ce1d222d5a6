// How a model reaches its lanes. Every conversation has these, so they are only names and inputs: what they do
// is loaded at the first call.
import * as z from 'zod';
import { defineTool, type Tool } from '../conversation/tool.ts';
import type { Calls } from './calls.ts';
import type { Role } from './roles.ts';
import { assignment, member, names, subagent, text, waiting } from './inputs.ts';

/** Starting a lane has no effects of its own. Its calls and its merge are each checked against the policy. */
const common = { deferred: true, effects: () => [] };

/** `starters` are named in the description of the search tool. The `rest` are found by searching. */
export function laneTools(roles: Role[], load: () => Promise<Calls>): { starters: Tool[]; rest: Tool[] } {
  const roleList = roles.map(({ name, description }) => `${name} (${description})`).join('; ');
  const starters: Tool[] = [
    defineTool({
      ...common,
      name: 'subagent',
      description: `Hand a task to a lane: an agent with its own context. Roles: ${roleList}. See also the team_ tools.`,
      input: subagent,
      run: async (input, context) => (await load()).subagent(input, context),
    }),
    defineTool({
      ...common,
      name: 'team_create',
      description: `Start up to 16 lanes that work side by side, or after one another. Their reports arrive as messages. Roles: ${roleList}.`,
      input: z.strictObject({ members: z.array(member) }),
      run: async ({ members }, context) => (await load()).create(members, context),
    }),
  ];
  const rest: Tool[] = [
    defineTool({
      ...common,
      name: 'team_assign',
      description:
        'Give a lane that has ended its next task. It keeps its role, acceptance and unmerged files.',
      input: assignment,
      run: async (input, context) => (await load()).assign(input, context),
    }),
    defineTool({
      ...common,
      name: 'team_message',
      description:
        'Send a message to a lane by name, to "parent", or to a peer (another live run) by its id.',
      input: z.strictObject({ to: text, text }),
      run: async (input, context) => (await load()).message(input, context),
    }),
    defineTool({
      ...common,
      name: 'team_wait',
      description:
        'Wait until lanes have ended or a message arrives. With no lane at work, wait for a message.',
      input: waiting,
      run: async (input, context) => (await load()).wait(input, context),
    }),
    defineTool({
      ...common,
      name: 'team_status',
      description: 'Show the state and cost of each lane, and the peers that can be sent a message.',
      input: z.strictObject({}),
      run: async () => (await load()).status(),
    }),
    defineTool({
      ...common,
      name: 'team_cancel',
      description: 'Stop lanes. Nothing of theirs is merged.',
      input: z.strictObject({ names }),
      run: async (input) => (await load()).cancel(input.names),
    }),
  ];
  return { starters, rest };
}
