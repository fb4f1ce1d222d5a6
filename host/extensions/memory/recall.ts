// How memories reach the model: all of them while they are few, and otherwise those that fit the prompt.
import * as z from 'zod';
import { untilAborted } from '../../../shared/abort.ts';
import { plural } from '../../../shared/text.ts';
import { historyOf } from '../../conversation/history.ts';
import { shorten } from '../../conversation/output.ts';
import { defineTool, type Tool } from '../../conversation/tool.ts';
import type { Run } from '../../ledger/run.ts';
import { searchMemories } from './search.ts';
import type { Embed, Memory, MemorySource } from './store.ts';

/** In characters: all that may stand in the system prompt, and one memory beside a prompt. */
const ROOM = 3000;
const LONGEST_RECALLED = 1500;
const WITH_A_PROMPT = 3;
const FROM_THE_TOOL = 8;

export interface Recall {
  prompt: string;
  tools: Tool[];
  /** What to send along with a prompt. The stores are read anew, so a memory counts as soon as it is made. */
  beside(prompt: string, signal: AbortSignal): Promise<string[]>;
}

const bullets = (texts: string[]): string =>
  texts.map((text) => `- ${text.replaceAll('\n', '\n  ')}`).join('\n');

export async function recallFor(
  run: Run,
  stores: MemorySource[],
  embed: Embed | undefined,
  opening?: AbortSignal,
): Promise<Recall> {
  // A program's own store may never answer.
  const list = async (signal: AbortSignal | undefined): Promise<Memory[]> =>
    (await untilAborted(() => Promise.all(stores.map((store) => store.list())), signal)).flat();
  const search = (memories: Memory[], query: string, signal: AbortSignal): Promise<Memory[]> =>
    (stores.length === 1 ? stores[0]?.search?.(query, signal) : undefined) ??
    searchMemories(memories, query, { embed, signal, warn: (text) => run.append({ type: 'notice', text }) });

  const known = (await list(opening)).map(({ text }) => text);
  const fits = known.join('').length <= ROOM;
  const tool = defineTool({
    name: 'recall',
    description: 'Search what the user has asked moss to remember.',
    input: z.object({ query: z.string().min(1) }),
    effects: () => [],
    async run({ query }, { signal }) {
      const found = (await search(await list(signal), query, signal)).slice(0, FROM_THE_TOOL);
      return {
        text: bullets(found.map(({ text }) => text)) || 'No memory fits.',
        summary: `${found.length} found`,
      };
    },
  });
  const standing = fits
    ? bullets(known)
    : `There are ${plural(known.length, 'note')}. The recall tool searches them.`;

  return {
    prompt: standing && `# What the user asked you to remember\n\n${standing}`,
    tools: fits ? [] : [tool],
    async beside(prompt, signal) {
      const all = await list(signal);
      const fitting = fits
        ? all.filter(({ text }) => !known.includes(text))
        : await search(all, prompt, signal);
      if (fitting.length === 0) return [];
      const told = historyOf(run.entries);
      const fresh = fitting
        .slice(0, fits ? undefined : WITH_A_PROMPT)
        .map(({ text }) => bullets([shorten(text, LONGEST_RECALLED)]))
        .filter((line) => !told.some(({ text }) => text.includes(line)));
      return fresh.length > 0
        ? [`From the user's saved notes, if they bear on this:\n${fresh.join('\n')}`]
        : [];
    },
  };
}
