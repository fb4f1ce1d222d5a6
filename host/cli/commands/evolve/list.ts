import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import { harmless } from '../../../../shared/text.ts';
import { itemIn, loadBacklog, titleOf, type Item } from '../../../evolve/backlog.ts';
import { scoreOf } from '../../../evolve/directions.ts';
import { backlogRoot, itemNumber } from '../../backlog.ts';
import { oneLine } from '../../../view/line.ts';
import { note, print, printJson } from '../../print.ts';
import type { Style } from '../../../view/colour.ts';
import { formatTable } from '../../../view/table.ts';

const COLOURS: Record<Item['state'], Style> = {
  open: 'reset',
  done: 'green',
  failed: 'red',
  waiting: 'yellow',
  dropped: 'dim',
};

function describe({ id, state, task, accept, unprotect, direction, commit, draft, note: why }: Item): string {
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

async function list(id: number | undefined, { json }: { json?: boolean }): Promise<void> {
  const backlog = loadBacklog(await backlogRoot());
  const one = id === undefined ? undefined : itemIn(backlog, id);
  if (json) return printJson(one ? { version: 1, ...one } : backlog);
  if (one) return print(describe(one));
  if (backlog.items.length === 0)
    return note(
      'The backlog is empty, so "moss evolve" would research an item.\nNext: moss evolve add "TASK"',
    );
  const rows = backlog.items.map((item) => [
    String(item.id),
    { text: item.state, style: COLOURS[item.state] },
    item.direction ? 'research' : 'you',
    titleOf(item),
    item.state === 'done' ? (item.commit?.slice(0, 8) ?? '') : oneLine(item.note ?? '', 60),
  ]);
  print(formatTable(['Item', 'State', 'From', 'Task', 'Result'], rows));
}

export function define(command: Command): void {
  command
    .alias('show')
    .description('Show the backlog, or one item in full. Needs no model.')
    .argument('[id]', 'its number', itemNumber)
    .option('--json', 'print the items, and each draw with what research proposed')
    .action(list);
}
