// What moss remembers, in two stores: the workspace's, and the user's own for every workspace.
import { Exit, MossError } from '../../../shared/error.ts';
import type { Settings } from '../../config/settings.ts';
import { userMemory, workspaceMemory } from '../../extensions/memory/folder.ts';
import { findAlike, mergeMemories } from '../../extensions/memory/merge.ts';
import { searchMemories } from '../../extensions/memory/search.ts';
import type { Memory, MemoryStore } from '../../extensions/memory/store.ts';
import type { Context } from '../context.ts';

const SCOPES = ['workspace', 'user'] as const;

export interface ScopedMemory extends Memory {
  scope: (typeof SCOPES)[number];
}

type Warnings = Pick<Context, 'warn'>;

function storeOf(workspace: string, scope: ScopedMemory['scope'], problems?: string[]): MemoryStore {
  return scope === 'user' ? userMemory(problems) : workspaceMemory(workspace, problems);
}

/** Where both have the id, the workspace's is meant. */
function memoriesNamed(all: ScopedMemory[], ids: string[]): ScopedMemory[] {
  return [...new Set(ids)].map((id) => {
    const found = all.find((memory) => memory.id.toLowerCase() === id.trim().toLowerCase());
    if (found) return found;
    throw new MossError(Exit.usage, `There is no memory "${id}". Nothing was changed.`, {
      next: 'moss memory list',
    });
  });
}

export async function listMemories(workspace: string, { warn }: Warnings): Promise<ScopedMemory[]> {
  const problems: string[] = [];
  const all: ScopedMemory[] = [];
  for (const scope of SCOPES)
    all.push(...(await storeOf(workspace, scope, problems).list()).map((memory) => ({ ...memory, scope })));
  for (const problem of problems) warn?.(problem);
  return all;
}

/** The best first, as the model would find them. */
export async function findMemories(
  settings: Settings,
  query: string,
  { warn }: Required<Warnings>,
): Promise<ScopedMemory[]> {
  const { embedderFor } = await import('../../extensions/memory/embeddings.ts');
  return searchMemories(await listMemories(settings.workspace, { warn }), query, {
    embed: embedderFor(settings),
    warn,
  });
}

export async function addMemory(
  workspace: string,
  text: string,
  scope: ScopedMemory['scope'] = 'workspace',
): Promise<ScopedMemory> {
  return { ...(await storeOf(workspace, scope).add(text)), scope };
}

/** Gives each memory as it is removed. One unknown id leaves them all. */
export async function* forgetMemories(
  workspace: string,
  ids: string[],
  context: Warnings,
): AsyncGenerator<ScopedMemory> {
  for (const memory of memoriesNamed(await listMemories(workspace, context), ids)) {
    await storeOf(workspace, memory.scope).remove(memory.id);
    yield memory;
  }
}

/** The groups that could be joined. */
export async function alikeMemories(workspace: string, context: Warnings): Promise<Memory[][]> {
  const all = await listMemories(workspace, context);
  return SCOPES.flatMap((scope) => findAlike(all.filter((memory) => memory.scope === scope)));
}

/** `text` replaces theirs. Without it their texts are joined. */
export async function joinMemories(
  workspace: string,
  { ids, text }: { ids: string[]; text?: string },
  context: Warnings,
): Promise<Memory> {
  const named = memoriesNamed(await listMemories(workspace, context), ids);
  const [first, second] = named;
  if (!first || !second || named.some(({ scope }) => scope !== first.scope)) {
    throw new MossError(Exit.usage, "Name two or more memories: all the workspace's, or all yours.", {
      next: 'moss memory list',
    });
  }
  return mergeMemories(storeOf(workspace, first.scope), named, text);
}
