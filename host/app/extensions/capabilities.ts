// What moss can do in this workspace. It needs no model and reaches no board.
import { relative } from 'node:path';
import { PARSER_NAMES } from '../../../shared/parsers/parser.ts';
import { PROVIDER_NAMES, PROVIDERS } from '../../config/providers.ts';
import type { Settings } from '../../config/settings.ts';
import { loadInstructions } from '../../conversation/instructions.ts';
import { listDevices } from '../../device/registry/registry.ts';
import { skillOffer } from '../../extensions/skills.ts';
import { builtInTools } from '../agent/create.ts';
import { EXTENSION_KINDS, EXTENSION_FINDERS, type Found, type Inventory, takeInventory } from './list.ts';
import { projectChecks } from '../chat/project-checks.ts';

export const CAPABILITY_KINDS = [
  'tool',
  'device',
  'parser',
  'provider',
  'check',
  'instructions',
  ...EXTENSION_KINDS,
] as const;
export type CapabilityKind = (typeof CAPABILITY_KINDS)[number];

export interface Capability extends Found {
  kind: string;
}

type Finder = (settings: Settings, inventory: Inventory) => Found[] | Promise<Found[]>;

const FINDERS: Record<CapabilityKind, Finder> = {
  ...EXTENSION_FINDERS,
  tool: async (settings, { skills }) =>
    [...(await builtInTools(settings)), skillOffer(skills).tool].map(({ name, description, deferred }) => ({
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

/** `warn` is told of each file that was skipped. */
export async function listCapabilities(
  settings: Settings,
  kinds: readonly CapabilityKind[],
  warn?: (text: string) => void,
): Promise<Capability[]> {
  const inventory = await takeInventory(settings);
  for (const problem of inventory.problems) warn?.(problem);
  const lists = kinds.map(async (kind) =>
    (await FINDERS[kind](settings, inventory)).map((found) => ({ kind, ...found })),
  );
  return (await Promise.all(lists)).flat();
}
