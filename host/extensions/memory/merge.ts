// Memories are merged only on request, and no line is lost by it.
import { termsOf } from './search.ts';
import type { Memory, MemoryStore } from './store.ts';

/** The share of their terms that two memories must have in common. */
const ALIKE = 0.5;

/** Groups of two or more that say much the same. */
export function findAlike(memories: Memory[]): Memory[][] {
  const groups: { terms: Set<string>; members: Memory[] }[] = [];
  for (const memory of memories) {
    const terms = new Set(termsOf(memory.text));
    const group = groups.find((other) => {
      const shared = [...terms].filter((term) => other.terms.has(term)).length;
      return shared / (terms.size + other.terms.size - shared) >= ALIKE;
    });
    if (group) group.members.push(memory);
    else groups.push({ terms, members: [memory] });
  }
  return groups.map(({ members }) => members).filter((members) => members.length > 1);
}

/** Only a text that another holds word for word, as whole lines, is dropped. */
export function mergedText(memories: Memory[]): string {
  const texts = [...new Set(memories.map(({ text }) => text))];
  return texts
    .filter((text) => !texts.some((other) => other !== text && `\n${other}\n`.includes(`\n${text}\n`)))
    .join('\n');
}

/** The new one is stored before the old ones go. */
export async function mergeMemories(
  store: MemoryStore,
  memories: Memory[],
  text = mergedText(memories),
): Promise<Memory> {
  const merged = await store.add(text);
  for (const { id } of memories) if (id !== merged.id) await store.remove(id);
  return merged;
}
