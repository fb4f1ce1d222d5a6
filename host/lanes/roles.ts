// The kinds of lane: four of moss's own, and those of agent files.
import { refuse } from '../../shared/error.ts';
import { didYouMean } from '../../shared/spelling.ts';
import type { Limits } from '../policy/policy.ts';
import { LOOKING_TOOLS } from '../policy/tools.ts';

export interface Role {
  name: string;
  description: string;
  /** Added to the system prompt. */
  prompt: string;
  limits: Limits;
}

/** What an agent file says. */
export interface RoleDefinition {
  name: string;
  description: string;
  body: string;
  tools?: string[];
  deniedTools?: string[];
}

const READ_ONLY = { confinement: 'read-only' } as const;

const BUILT_IN: Role[] = [
  {
    name: 'explore',
    description: 'Finds things out; read-only',
    prompt: 'Find out what you were asked, and answer with the facts and where they stand (path and line).',
    limits: READ_ONLY,
  },
  {
    name: 'plan',
    description: 'Designs a change; read-only',
    prompt: 'Read the code, and answer with a plan: the steps, the files, the risks, and how to check it.',
    limits: { ...READ_ONLY, mode: 'plan' },
  },
  {
    name: 'verify',
    description: 'Tests a claim by reading and by running commands; read-only',
    prompt:
      'Try to show that the claim is false. Say what you ran, what it printed, and what you could not check.',
    limits: READ_ONLY,
  },
  { name: 'full', description: 'Changes files, in a copy that is merged back', prompt: '', limits: {} },
];

function roleOf({ name, description, body, tools, deniedTools }: RoleDefinition): Role {
  // An agent file may change a built-in role's prompt, but cannot give it write access.
  const kept = BUILT_IN.find((role) => role.name === name.toLowerCase())?.limits;
  const onlyLooks = tools?.every((tool) => LOOKING_TOOLS.includes(tool));
  const granted = { tools: tools && [...tools, 'search_tools'], deny: deniedTools };
  return { name, description, prompt: body, limits: { ...granted, ...(onlyLooks && READ_ONLY), ...kept } };
}

export function rolesFrom(definitions: RoleDefinition[]): Role[] {
  const isReworded = ({ name }: Role): boolean => definitions.some((one) => one.name.toLowerCase() === name);
  return [...BUILT_IN.filter((role) => !isReworded(role)), ...definitions.map(roleOf)];
}

export function findRole(roles: Role[], name: string): Role {
  const role = roles.find((one) => one.name.toLowerCase() === name.trim().toLowerCase());
  if (role) return role;
  const names = roles.map((one) => one.name);
  refuse(`There is no role "${name}".${didYouMean(name, names)} The roles: ${names.join(', ')}.`);
}
