// `device test`: goes through each stage of a link, then asks the board who it is.
import { formatDuration } from '../../../shared/duration.ts';
import { MossError } from '../../../shared/error.ts';
import type { Identity__Output } from '../../../shared/generated/moss/board/v1/Identity.ts';
import type { RoboticsReport__Output } from '../../../shared/generated/moss/board/v1/RoboticsReport.ts';
import { Agent } from '../../../shared/wire.ts';
import { Board } from '../../device/link/board.ts';
import type { DeviceLink } from '../../device/link/device-link.ts';
import { connectDevice, openDevice } from '../../device/link/open.ts';
import { type Device, LOCAL } from '../../device/registry/device.ts';
import { probe } from '../../device/fleet/probes.ts';
import { type LinkOptions, STAGES, type Stage } from '../../device/link/link.ts';
import { findDevice } from '../../device/registry/registry.ts';
import { selectDevices } from '../../device/registry/select.ts';
import type { DeviceContext } from './board.ts';

export interface Findings {
  roundTripMs: number;
  /** The board's date less this machine's. */
  clockOffsetMs: number;
  identity: Identity__Output;
  robotics: RoboticsReport__Output;
  /** What is wrong or missing, each with its remedy. */
  advice: string[];
}

const PINGS = 5;
const WRONG_DATE_MS = 60_000;

/** The quickest exchange gives both figures: it leaves the least doubt about when the board read its clock. */
async function timePings(
  board: Board,
  signal: AbortSignal | undefined,
): Promise<[roundTripMs: number, offsetMs: number]> {
  let best: [number, number] = [Infinity, 0];
  for (let count = 0; count < PINGS; count++) {
    const [sentAt, start] = [Date.now(), performance.now()];
    const { wallClockMs } = await board.call(Agent.Ping, {}, { signal });
    const roundTripMs = performance.now() - start;
    if (roundTripMs < best[0]) best = [roundTripMs, Math.round(wallClockMs - sentAt - roundTripMs / 2)];
  }
  return best;
}

export function describeOffset(ms: number): string {
  const days = Math.abs(ms) / 86_400_000;
  const amount = days < 2 ? formatDuration(Math.abs(ms)) : `${Math.round(days)} days`;
  return ms === 0 ? 'none' : `${amount} ${ms < 0 ? 'behind' : 'ahead of'} this machine`;
}

export function adviceFor(
  { clockOffsetMs, identity, robotics }: Omit<Findings, 'advice' | 'roundTripMs'>,
  kind: Device['kind'],
): string[] {
  const isRdk = kind === 'rdk' || identity.profile.startsWith('rdk');
  const domain = robotics.bashrcDomainId;
  return [
    ...identity.warnings,
    Math.abs(clockOffsetMs) > WRONG_DATE_MS &&
      "The board's date is wrong. Measurements do not use it, but apt and TLS do: sudo timedatectl set-ntp true",
    isRdk &&
      !robotics.distributions.some((found) => found.kind === 'tros') &&
      'TROS is missing. On the board: sudo apt update && sudo apt install tros-humble (on Ubuntu 20.04: tros)',
    isRdk &&
      robotics.hobotDnn === '' &&
      'hobot_dnn is missing, so no model can run on the BPU. On the board: sudo apt update && sudo apt install hobot-dnn',
    domain !== '' &&
      `~/.bashrc sets ROS_DOMAIN_ID=${domain}, but jobs do not read that file. In a check, write: env: { ROS_DOMAIN_ID: ${domain} }`,
  ].filter((line) => line !== false);
}

export async function examine(
  board: Board,
  kind: Device['kind'],
  { signal, onProgress }: LinkOptions,
): Promise<Findings> {
  const identity = await board.call(Agent.Identify, {}, { signal });
  const [roundTripMs, clockOffsetMs] = await timePings(board, signal);
  onProgress?.({ kind: 'stage', stage: 'round trip', detail: `${roundTripMs.toFixed(1)} ms` });
  onProgress?.({ kind: 'stage', stage: 'clock offset', detail: describeOffset(clockOffsetMs) });
  const found = {
    roundTripMs,
    clockOffsetMs,
    identity,
    robotics: await probe(board, 'robotics', { signal }),
  };
  return { ...found, advice: adviceFor(found, kind) };
}

export interface StageResult {
  stage: Stage;
  ok: boolean;
  detail: string;
}

export interface TestInput {
  /** Default: the only board, or `local` if none is registered. */
  device?: string;
  /** After a password login, lets one of the user's keys in. */
  installKey?: boolean | 'ask';
}

export interface TestContext extends DeviceContext {
  onStage?: (result: StageResult) => void;
  /** Comes before any question about a key. */
  onFindings?: (findings: Findings) => void;
  onKeyInstalled?: (path: string) => void;
}

export type TestResult = { id: string; stages: StageResult[] } & (
  | { ok: true; findings: Findings }
  | { ok: false; error: MossError }
);

async function offerKey(
  id: string,
  transport: DeviceLink,
  mustAsk: boolean,
  context: TestContext,
): Promise<void> {
  const { installKey, keyToInstall } = await import('../../device/ssh/install-key.ts');
  const { path, exists } = keyToInstall(findDevice(id));
  const question = `\n${exists ? 'Install' : 'Create and install'} the key ${path}, so that ${id} needs no password?`;
  if (mustAsk && !(await context.prompt?.confirm(question, context.signal))) return;
  const installed = await installKey(id, transport, context);
  context.onKeyInstalled?.(installed);
}

/** Goes through each stage of reaching a board, and mends its agent. A stage that fails is a result, not an error. */
export async function testDevice(
  { device, installKey }: TestInput,
  context: TestContext,
): Promise<TestResult> {
  const onLocalFallback = (): void =>
    context.warn?.(`No board is registered, so this tests "${LOCAL}", this machine.`);
  const [id = LOCAL] = await selectDevices({ device }, { fallback: 'local', onLocalFallback });
  const stages: StageResult[] = [];
  const isDone = (name: Stage): boolean => stages.some(({ stage }) => stage === name);
  function record(result: StageResult): void {
    // A redial goes through the first stages again.
    if (isDone(result.stage)) return;
    stages.push(result);
    context.onStage?.(result);
  }
  const link: TestContext = {
    ...context,
    onProgress(progress) {
      context.onProgress?.(progress);
      if (progress.kind === 'stage') record({ stage: progress.stage, ok: true, detail: progress.detail });
    },
  };
  let board: Board | undefined;
  try {
    const transport = id === LOCAL ? undefined : await connectDevice(id, { ...link, isThorough: true });
    board = transport ? new Board(id, transport) : await openDevice(LOCAL);
    const findings = await examine(board, transport ? findDevice(id).kind : 'linux', link);
    context.onFindings?.(findings);
    if (installKey && transport && (await transport.usedPassword()))
      await offerKey(id, transport, installKey === 'ask', link);
    return { id, ok: true, stages, findings };
  } catch (error) {
    if (!(error instanceof MossError)) throw error;
    const stage = (id === LOCAL ? ['agent' as const] : STAGES).find((name) => !isDone(name));
    if (stage) record({ stage, ok: false, detail: '' });
    return { id, ok: false, stages, error };
  } finally {
    await board?.close();
  }
}
