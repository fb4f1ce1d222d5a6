import type { Command } from 'commander';
import { currentWorkspace } from '../../../shared/paths.ts';
import type { ModelFlags } from '../../config/sources.ts';
import { diagnose, type Finding } from '../../app/settings/doctor.ts';
import { print, printJson } from '../print.ts';
import type { Style } from '../../view/colour.ts';
import { addModelFlags } from '../../app/commands/agent-flags.ts';
import { type Cell, formatTable } from '../../view/table.ts';

const STYLES: Record<Finding['result'], Style> = { ok: 'green', warn: 'yellow', fail: 'red' };

function rowsOf({ name, result, detail, next }: Finding): Cell[][] {
  return [
    [{ text: result, style: STYLES[result] }, name, detail],
    ...(next ? [['', '', `Next: ${next}`]] : []),
  ];
}

async function doctor(options: ModelFlags & { online?: boolean; json?: boolean }): Promise<void> {
  const findings = await diagnose(currentWorkspace(), options);
  const failed = findings.find((finding) => finding.result === 'fail');
  if (options.json) printJson({ version: 1, ok: !failed, findings });
  else print(formatTable([], findings.flatMap(rowsOf)));
  process.exitCode = failed?.exitCode;
}

export function define(command: Command): void {
  addModelFlags(command)
    .description('Check the settings, the model, the device list and the programs that moss uses.')
    .option('--online', 'also send one small request to the model')
    .option('--json', 'print the findings as JSON')
    .action(doctor);
}
