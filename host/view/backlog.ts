import { existsSync } from 'node:fs';
import { harmless } from '../../shared/text.ts';
import { titleOf, type Item } from '../evolve/backlog.ts';
import { scoreOf } from '../evolve/directions.ts';
import type { Style } from './colour.ts';
import { oneLine } from './line.ts';
import { formatTable } from './table.ts';

const COLOURS: Record<Item['state'], Style> = {
  open: 'reset',
  done: 'green',
  failed: 'red',
  waiting: 'yellow',
  dropped: 'dim',
};

export function formatItem({
  id,
  state,
  task,
  accept,
  unprotect,
  direction,
  commit,
  draft,
  note: why,
}: Item): string {
  const facts = {
    Accept: accept,
    Unprotect: unprotect?.join(', '),
    Score:
      direction &&
      `${scoreOf(direction)} (${(['value', 'fit', 'evidence', 'difficulty', 'risk'] as const).map((mark) => `${mark} ${direction[mark]}`).join(', ')})`,
    Commit: state === 'done' && commit,
    Files: draft && existsSync(draft.folder) && draft.folder,
    Note: why,
  };
  const lines = Object.entries(facts).flatMap(([name, text]) => (text ? `${name}: ${text}` : []));
  return harmless([`Item ${id}, ${state}`, task, lines.join('\n')].join('\n\n').trimEnd());
}

export const formatTitle = (item: Item): string => harmless(titleOf(item));

export function formatBacklog(items: Item[]): string {
  const rows = items.map((item) => [
    String(item.id),
    { text: item.state, style: COLOURS[item.state] },
    item.direction ? 'research' : 'you',
    titleOf(item),
    item.state === 'done' ? (item.commit?.slice(0, 8) ?? '') : oneLine(item.note ?? '', 60),
  ]);
  return formatTable(['Item', 'State', 'From', 'Task', 'Result'], rows);
}
