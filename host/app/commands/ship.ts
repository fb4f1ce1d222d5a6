// `moss ship` and /ship.
import type { Command } from 'commander';
import { refuse } from '../../../shared/error.ts';
import { findRun } from '../../ledger/store.ts';
import { ship, SHIP_CONCURRENCY } from '../ship.ts';
import { addBoardFlags, type BoardFlags, boardChoice } from './board-flags.ts';
import type { GoalFrontEnd } from './front-end.ts';

const REPORTS = ['html', 'junit'] as const;

export interface ShipFlags extends BoardFlags {
  name?: string;
  unreviewed?: boolean;
  json?: boolean;
  html?: string;
  junit?: string;
  detach?: boolean;
}

export function addShipFlags(command: Command): Command {
  return addBoardFlags(command.optionsGroup('Boards (default: those that it passed on):'), {
    device: 'one board; "local" is this machine',
    devices: 'several boards, in this order',
    canary: 'n boards go first, and the others only if those pass (default: 1)',
    concurrency: `boards at once (default: ${SHIP_CONCURRENCY})`,
  })
    .optionsGroup('Options:')
    .option('--name <name>', "the app that it becomes, or replaces (default: the check's name)")
    .option('--unreviewed', "ship a goal's changes that no reviewer answered for, without asking")
    .option('--json', 'print the run record')
    .option('--html <file>', 'write a report with plots')
    .option('--junit <file>', 'write JUnit XML')
    .option('--detach', 'run on in the background; "moss attach" watches it');
}

export async function shipCommand(
  run: string | undefined,
  flags: ShipFlags,
  front: Pick<GoalFrontEnd, 'workspace' | 'watch' | 'conclude' | 'detach'>,
): Promise<void> {
  if (flags.detach && REPORTS.some((format) => flags[format] !== undefined))
    refuse('A detached shipment has no verdict to report yet.', 'When it has ended, use: moss runs export');
  // A board keeps a release only when a host says so, so the process stays, where a check's leaves.
  if (flags.detach && front.detach) return front.detach();
  const { workspace } = front;
  const record = await ship(
    { workspace, run, name: flags.name, unreviewed: flags.unreviewed, ...boardChoice(flags) },
    front.watch('ship'),
  );
  await front.conclude(record);
  for (const format of REPORTS) {
    const path = flags[format];
    if (path === undefined) continue;
    const { saveReport } = await import('../../report/export.ts');
    await saveReport(path, [findRun(workspace, record.runId)], format);
  }
}
