import { setTimeout } from 'node:timers/promises';
import type { Command } from 'commander';
import { formatDuration } from '../../../../shared/duration.ts';
import { currentWorkspace } from '../../../../shared/paths.ts';
import { stepsOf } from '../../../report/facts.ts';
import { positiveNumber } from '../../../app/commands/flags.ts';
import { paint } from '../../../view/colour.ts';
import { print, printJson } from '../../print.ts';
import { formatRun } from '../../../view/run.ts';
import { readRun } from '../../../app/runs/read.ts';

/** Nobody wants to sit through a pause or a long build again. */
const LONGEST_GAP_MS = 3000;

async function replay(
  reference: string | undefined,
  flags: { speed?: number; json?: boolean },
): Promise<void> {
  const run = readRun({ workspace: currentWorkspace(), id: reference });
  if (flags.json) return printJson({ version: 1, runId: run.id, events: run.entries });
  let shownMs = 0;
  for (const { offsetMs, title, text, isDetail } of stepsOf(run.record, run.entries)) {
    if (flags.speed)
      await setTimeout(Math.min(LONGEST_GAP_MS, Math.max(0, offsetMs - shownMs) / flags.speed));
    shownMs = offsetMs;
    print(`${paint('dim', formatDuration(offsetMs))}  ${paint('bold', title)}`);
    print(`${paint(isDetail ? 'dim' : 'reset', text.trimEnd().replaceAll(/^/gm, '  '))}\n`);
  }
  print(formatRun(run));
}

export function define(command: Command): void {
  command
    .description('Show again what was said, done and judged. Nothing is run.')
    .argument('[id]', 'default: latest')
    .option(
      '--speed <factor>',
      'keep its pace, this many times as fast (default: no waiting)',
      positiveNumber,
    )
    .option('--json', 'print every event')
    .action(replay);
}
