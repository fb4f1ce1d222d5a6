// A program's memory store, behind a border: what it returns is checked, and a failure names it.
import * as z from 'zod';
import { untilAborted } from '../../shared/abort.ts';
import { Exit, messageOf, MossError } from '../../shared/error.ts';
import type { Memory, MemorySource } from '../extensions/memory/store.ts';
import { validate } from './options.ts';

const memories = z.array(z.object({ id: z.string(), text: z.string() }));

async function checked(subject: string, read: () => Promise<Memory[]>): Promise<Memory[]> {
  let found: Memory[];
  try {
    found = await read();
  } catch (error) {
    throw new MossError(Exit.config, `${subject} failed: ${messageOf(error)}`, { cause: error });
  }
  validate(`The result of ${subject}`, memories, found);
  return found.filter(({ text }) => text.trim() !== '');
}

export function memoryFrom(store: MemorySource): MemorySource {
  const search = store.search?.bind(store);
  return {
    list: () => checked('memory.list()', () => store.list()),
    search:
      search &&
      ((query, signal) =>
        untilAborted(() => checked('memory.search()', () => search(query, signal)), signal)),
  };
}
