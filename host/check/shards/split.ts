// Which boards and variants a shard takes. It depends on their names alone, so every machine splits alike.
import { refuse } from '../../../shared/error.ts';
import { foldId } from '../../device/registry/id.ts';
import type { Shard } from '../../ledger/events/shards.ts';
import type { ShardPlace, Variant } from '../../ledger/record.ts';

export const MOST_SHARDS = 1000;

type Whole = Pick<Shard, 'devices' | 'plan'>;

/** By code units, which no locale changes. */
export const inOrder = (a: string, b: string): number => Number(a > b) - Number(a < b);

export const sortedBoards = (ids: string[]): string[] =>
  ids.toSorted((a, b) => inOrder(foldId(a), foldId(b)));

export const variantKey = (set: Variant['set']): string =>
  JSON.stringify(Object.entries(set).toSorted(([a], [b]) => inOrder(a, b)));

export const nameOf = ({ index, count }: ShardPlace): string => `${index}/${count}`;

export function parseShard(text: string): ShardPlace {
  const [index = 0, count = 0] =
    /^(\d+) ?\/ ?(\d+)$/.exec(text.normalize('NFKC').trim())?.slice(1).map(Number) ?? [];
  if (index >= 1 && index <= count && count <= MOST_SHARDS) return { index, count };
  refuse(
    `"${text.slice(0, 40)}" is not a shard: that is I/N, with I from 1 to N, and N at most ${MOST_SHARDS}.`,
    'Write it as in --shard 1/3. Where a scheduler counts from 0, add 1.',
  );
}

/**
 * Boards are dealt out whole, since a board measures one thing at a time. Only where there are more shards than
 * boards do several share a board, and deal out its variants. A shard that is left without work has no boards.
 */
export function partOf({ devices, plan }: Whole, { index, count }: ShardPlace): Whole {
  const boards = sortedBoards(devices);
  const at = index - 1;
  if (count <= boards.length) return { devices: boards.filter((_, place) => place % count === at), plan };
  const [board, turn] = [at % boards.length, Math.floor(at / boards.length)];
  const own = boards.slice(board, board + 1);
  if (plan?.kind !== 'sweep') return { devices: turn === 0 ? own : [], plan };
  const sharers = Math.ceil((count - board) / boards.length);
  const keys = plan.variants.map(variantKey).toSorted(inOrder);
  const variants = plan.variants.filter((set) => keys.indexOf(variantKey(set)) % sharers === turn);
  return { devices: variants.length > 0 ? own : [], plan: { ...plan, variants } };
}
