// Putting a build that passed on boards, as a service. Each board's measurement is told by the events of a check.
import type { Check } from '../../../shared/check/check.ts';
import type { RunRecord } from '../record.ts';

export interface Shipment {
  /** The run that passed. */
  source: string;
  /** The app's, on every board. */
  name: string;
  digest: string;
  /** As it passed. */
  check: Check;
  /** Those of its criteria that a live service cannot be judged by. */
  unjudged: string[];
  devices: string[];
  canary: number;
  concurrency: number;
  /** A signature that shows that this user began it. */
  origin?: string;
}

/** How a trial ended, as the board told it. */
export interface Settlement {
  /** If not, the board has the release from before. */
  isKept: boolean;
  /** The release that the board has now. Null if it has none. */
  release: number | null;
  /** Why it was taken back, in the board's words. */
  reason: string;
}

export type ShipEvent =
  | ({ type: 'shipment_planned' } & Shipment)
  | ({ type: 'trial_settled'; round: number; device: string } & Settlement)
  /** A shipment has several rounds, and these are of each board's last. */
  | ({ type: 'shipment_judged' } & Pick<RunRecord, 'shipment' | 'figures'>);
