// What `device test` shows. `device add` ends with the same.
import { MossError } from '../../shared/error.ts';
import { formatBytes } from '../../shared/size.ts';
import { harmless } from '../../shared/text.ts';
import { Board } from '../device/link/board.ts';
import { LOCAL } from '../device/registry/device.ts';
import { examine, type Findings } from '../device/link/examine.ts';
import { type LinkOptions, type Stage, STAGES } from '../device/link/link.ts';
import { connectDevice, openDevice } from '../device/link/open.ts';
import { findDevice } from '../device/registry/registry.ts';
import type { SshTransport } from '../device/ssh/transport.ts';
import { linkOptions } from './link.ts';
import { clearLiveLine, print, printJson } from './print.ts';
import { paint } from '../view/colour.ts';
import { formatTable } from '../view/table.ts';

interface StageResult {
  stage: Stage;
  ok: boolean;
  detail: string;
}

export interface TestOptions {
  signal: AbortSignal;
  json?: boolean;
  /** Runs once the test has passed, while its link is still open. */
  andThen?: (transport: SshTransport, link: LinkOptions) => Promise<void>;
}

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

export async function testDevice(id: string, { signal, json = false, andThen }: TestOptions): Promise<void> {
  const stages: StageResult[] = [];
  const record = (result: StageResult): void => {
    // A redial goes through the first stages again.
    if (stages.some(({ stage }) => stage === result.stage)) return;
    stages.push(result);
    if (!json) printStage(result);
  };
  const link = linkOptions(signal, (stage, detail) => record({ stage, ok: true, detail }));
  let board: Board | undefined;
  try {
    const transport = id === LOCAL ? undefined : await connectDevice(id, { ...link, isThorough: true });
    board = transport ? new Board(id, transport) : await openDevice(LOCAL);
    const findings = await examine(board, transport ? findDevice(id).kind : 'linux', link);
    if (!json) printFindings(findings);
    if (transport) await andThen?.(transport, link);
    if (json) printJson({ id, ok: true, stages, ...findings });
  } catch (error) {
    if (!(error instanceof MossError)) throw error;
    const stage = (id === LOCAL ? ['agent' as const] : STAGES).find(
      (name) => !stages.some((done) => done.stage === name),
    );
    if (stage) record({ stage, ok: false, detail: '' });
    if (json) printJson({ id, ok: false, stages, error: error.message, next: error.next });
    throw error;
  } finally {
    await board?.close();
  }
}
