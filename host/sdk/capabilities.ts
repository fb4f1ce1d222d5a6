// What moss can do in this workspace. It needs no model and reaches no board.
import { relative } from 'node:path';
import { PARSER_NAMES } from '../../shared/parsers/parser.ts';
import { PROVIDER_NAMES, PROVIDERS } from '../config/providers.ts';
import type { Settings } from '../config/settings.ts';
import { loadInstructions } from '../conversation/instructions.ts';
import { listDevices } from '../device/registry.ts';
import { builtInTools } from './agent.ts';
import { projectChecks } from './checks.ts';

export const CAPABILITY_KINDS = ['tool', 'device', 'parser', 'provider', 'check', 'instructions'] as const;
export type CapabilityKind = (typeof CAPABILITY_KINDS)[number];

export interface Capability {
  kind: string;
  name: string;
  description: string;
}

type Found = Omit<Capability, 'kind'>[];

const FINDERS: Record<CapabilityKind, (settings: Settings) => Found | Promise<Found>> = {
  tool: async (settings) =>
    (await builtInTools(settings)).map(({ name, description, deferred }) => ({
      name,
      description: deferred ? `(on demand) ${description}` : description,
    })),
  device: () => [
    { name: 'local', description: 'This machine' },
    ...listDevices().map(({ id, kind, host }) => ({ name: id, description: `${kind} board at ${host}` })),
  ],
  parser: () => PARSER_NAMES.map((name) => ({ name, description: "Reads a workload's output in a check" })),
  provider: () =>
    PROVIDER_NAMES.map((name) => ({ name, description: `Wire format: ${PROVIDERS[name].wire}` })),
  check: ({ workspace }) =>
    projectChecks(workspace).map((name) => ({ name, description: "One of the project's own checks" })),
  instructions: ({ workspace }) =>
    loadInstructions(workspace).map(({ path, text }) => ({
      name: relative(workspace, path),
      description: `${text.length} characters in every request`,
    })),
};

export async function listCapabilities(
  settings: Settings,
  kinds: readonly CapabilityKind[],
): Promise<Capability[]> {
  const lists = kinds.map(async (kind) =>
    (await FINDERS[kind](settings)).map((found) => ({ kind, ...found })),
  );
  return (await Promise.all(lists)).flat();
}
