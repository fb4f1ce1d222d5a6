// Finds deferred tools by keyword, also among those that another program must first be asked for.
import { describeError } from '../../shared/error.ts';
import type { Tool, ToolContext, ToolFamily } from './tool.ts';

const MOST_MATCHES = 6;
const MOST_NAMES = 100;
/** How long to wait for a tool family that the query does not name. It keeps starting, for a later search. */
const PATIENCE_MS = 5000;

export interface ToolSearchResult {
  matches: Tool[];
  /** All that was searched. */
  tools: Tool[];
  notes: string[];
}

export const prefixOf = ({ name }: Tool): string => name.slice(0, -'*'.length);

export const namesOf = (tools: Tool[]): string =>
  tools
    .slice(0, MOST_NAMES)
    .map((tool) => tool.name)
    .join(', ');

function rank(words: string[], tools: Tool[]): Tool[] {
  const scoreOf = ({ name, description }: Tool): number =>
    words.reduce((score, word) => {
      if (name.toLowerCase() === word) return score + 10;
      return score + 3 * +name.toLowerCase().includes(word) + +description.toLowerCase().includes(word);
    }, 0);
  return tools
    .map((tool) => ({ tool, score: scoreOf(tool) }))
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .slice(0, MOST_MATCHES)
    .map(({ tool }) => tool);
}

async function ask(
  family: ToolFamily,
  context: ToolContext,
  isNamed: boolean,
): Promise<{ tools: Tool[]; advice?: string; problem?: string }> {
  const late = new AbortController();
  const timer = isNamed ? undefined : setTimeout(() => late.abort(), PATIENCE_MS);
  try {
    return await family.list({ ...context, signal: AbortSignal.any([context.signal, late.signal]) }, isNamed);
  } catch (error) {
    context.signal.throwIfAborted();
    const waiting = `${family.name} is still starting. Search for "${family.name}" to wait for it.`;
    return { tools: [], problem: late.signal.aborted ? waiting : describeError(error) };
  } finally {
    clearTimeout(timer);
  }
}

/** A query that names a tool or a family does not start any other family. */
export async function searchTools(
  query: string,
  deferred: Tool[],
  isGranted: (name: string) => boolean,
  context: ToolContext,
): Promise<ToolSearchResult> {
  const words: string[] = query.toLowerCase().match(/[\p{L}\p{N}_-]+/gu) ?? [];
  const plain = deferred.filter((tool) => !tool.family && isGranted(tool.name));
  const families = deferred.flatMap((tool) => {
    if (!tool.family) return [];
    const members = query.split(/[\s,]+/).filter((word) => word.startsWith(prefixOf(tool)));
    const isNamed = members.length > 0 || words.includes(tool.family.name.toLowerCase());
    return [tool.name, ...members].some(isGranted) ? { family: tool.family, isNamed } : [];
  });
  const isAimed = families.some(({ isNamed }) => isNamed) || plain.some(({ name }) => words.includes(name));
  const asked = families.filter(({ isNamed }) => isNamed || !isAimed);
  const lists = await Promise.all(
    asked.map(async ({ family, isNamed }) => {
      const list = await ask(family, context, isNamed);
      return { ...list, name: family.name, tools: list.tools.filter(({ name }) => isGranted(name)) };
    }),
  );
  const tools = [...plain, ...lists.flatMap((list) => list.tools)];
  const matches = rank(words, tools);
  const notes = lists.flatMap((list) => {
    if (!list.tools.some((tool) => matches.includes(tool))) return list.problem ?? [];
    const others = list.tools.filter((tool) => !matches.includes(tool));
    return [
      ...(others.length > 0 ? [`${list.name} also has: ${namesOf(others)}.`] : []),
      ...(list.advice ? [`${list.name} says of its tools: ${list.advice}`] : []),
    ];
  });
  return { matches, tools, notes };
}
