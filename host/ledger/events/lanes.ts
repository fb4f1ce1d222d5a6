/**
 * How a lane ended. Only `verified` says that its work is done: its acceptance passed, and all of it was merged.
 * `reported` had no acceptance, `stopped` ran out of budget or broke off, and `blocked` never began.
 */
export type LaneEnd = 'verified' | 'reported' | 'failed' | 'conflict' | 'stopped' | 'blocked' | 'cancelled';

export type LaneEvent =
  /** `after` holds the ids of the lanes that must end well first. */
  | { type: 'lane_assigned'; childId: string; name: string; role: string; task: string; after: string[] }
  /** `reason` is written by moss, and `report` by the lane's model. */
  | { type: 'lane_ended'; childId: string; name: string; state: LaneEnd; reason: string; report: string };
