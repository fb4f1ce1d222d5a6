import type { Command } from 'commander';
import { formatBytes } from '../../../../shared/size.ts';
import { harmless } from '../../../../shared/text.ts';
import { type Findings, type StageResult, type TestInput, testDevice } from '../../../app/device/test.ts';
import { paint } from '../../../view/colour.ts';
import { formatTable } from '../../../view/table.ts';
import { deviceContext } from '../../boards/link.ts';
import { note, clearLiveLine, print, printJson } from '../../print.ts';

function printStage({ stage, ok, detail }: StageResult): void {
  clearLiveLine();
  print(
    `${ok ? paint('green', 'ok    ') : paint('red', 'failed')}  ${stage.padEnd(12)}  ${harmless(detail)}`.trimEnd(),
  );
}

function printFindings({ identity, robotics, advice }: Findings): void {
  const setups = (kind: string): string =>
    robotics.distributions.flatMap((found) => (found.kind === kind ? found.setup : [])).join(', ');
  const memory = formatBytes(identity.memoryBytes);
  const rows = [
    ['Board', identity.model ? `${identity.model} (${identity.hostname})` : identity.hostname],
    ['Serial', identity.serial],
    ['System', `${identity.os}, kernel ${identity.kernel}, ${identity.arch}`],
    [
      'Hardware',
      `${identity.cores} cores, ${memory}${identity.governor && `, governor ${identity.governor}`}`,
    ],
    ['Sensors', `${identity.metrics.join(', ')} (profile ${identity.profile})`],
    ['ROS', setups('ros')],
    ['TROS', setups('tros') || 'not found'],
    ['hobot_dnn', robotics.hobotDnn || 'not found'],
  ];
  print(
    `\n${formatTable(
      [],
      rows.filter(([, value]) => value),
    )}`,
  );
  if (advice.length > 0) print(`\n${advice.map((line) => paint('yellow', line)).join('\n')}`);
}

/** `device add` ends with the same. */
export async function showTest(input: TestInput, json = false): Promise<void> {
  const result = await testDevice(input, {
    ...deviceContext(),
    ...(!json && { onStage: printStage, onFindings: printFindings }),
    onKeyInstalled: (path) => note(`${input.device} now logs in with ${path}.`),
  });
  const { id, ok, stages } = result;
  const details = result.ok ? result.findings : { error: result.error.message, next: result.error.next };
  if (json) printJson({ id, ok, stages, ...details });
  if (!result.ok) throw result.error;
}

export function define(command: Command): void {
  command
    .description('Go through each stage of reaching a board, mend its agent, and show what the board is.')
    .argument('[id]', 'the device (default: the only one)')
    .option('--json', 'print the stages and findings as JSON')
    .action((device: string | undefined, { json }: { json?: boolean }) => showTest({ device }, json));
}
