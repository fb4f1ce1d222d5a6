// `device test`: goes through each stage of a link, then asks the board who it is.
import { formatDuration } from '../../../shared/duration.ts';
import type { Identity__Output } from '../../../shared/generated/moss/board/v1/Identity.ts';
import type { RoboticsReport__Output } from '../../../shared/generated/moss/board/v1/RoboticsReport.ts';
import { Agent } from '../../../shared/wire.ts';
import type { Board } from './board.ts';
import type { Device } from '../registry/device.ts';
import { probe } from '../fleet/probes.ts';
import type { LinkOptions } from './link.ts';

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
