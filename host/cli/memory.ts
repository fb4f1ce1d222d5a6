// The two memories as commands meet them: the user's, and the workspace's.
import { Exit, MossError } from '../../shared/error.ts';
import { currentWorkspace } from '../../shared/paths.ts';
import { userMemory, workspaceMemory } from '../extensions/memory/folder.ts';
import type { Memory, MemoryStore } from '../extensions/memory/store.ts';
import { oneLine } from '../view/line.ts';
import { note, print, printJson } from './print.ts';
import { formatTable } from '../view/table.ts';

export type Scope = 'workspace' | 'user';

export interface Kept extends Memory {
  scope: Scope;
}

export function memoryOf(scope: Scope, problems?: string[]): MemoryStore {
  return scope === 'user' ? userMemory(problems) : workspaceMemory(currentWorkspace(), problems);
}

export async function allMemories(): Promise<Kept[]> {
  const problems: string[] = [];
  const all: Kept[] = [];
  for (const scope of ['workspace', 'user'] as const)
    all.push(...(await memoryOf(scope, problems).list()).map((memory) => ({ ...memory, scope })));
  for (const problem of problems) note(problem, 'yellow');
  return all;
}

/** Where both have the id, the workspace's is meant. */
export function memoriesNamed(all: Kept[], ids: string[]): Kept[] {
  return [...new Set(ids)].map((id) => {
    const found = all.find((memory) => memory.id.toLowerCase() === id.trim().toLowerCase());
    if (found) return found;
    throw new MossError(Exit.usage, `There is no memory "${id}". Nothing was changed.`, {
      next: 'moss memory list',
    });
  });
}

export function printMemories(memories: Kept[], none: string, json = false): void {
  if (json) return printJson({ version: 1, memories });
  if (memories.length === 0) return note(none);
  print(
    formatTable(
      ['ID', 'FOR', 'TEXT'],
      memories.map(({ id, scope, text }) => [id, scope, oneLine(text, 100)]),
    ),
  );
}
