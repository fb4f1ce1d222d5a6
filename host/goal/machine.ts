// The phases of a goal, and what moves it between them. Only `passed`, from the controller's own
// acceptance, leads to `accepted`: nothing that the model says or does is such an event.
import type { Phase } from '../ledger/events/goal.ts';

export type PhaseEvent =
  /** The model called its first tool. */
  | 'acted'
  | 'stopped'
  | 'gave_up'
  | 'passed'
  | 'fell_short'
  /** The failure goes back to the model, which uses up one repair. */
  | 'repair_granted'
  /** The model had not finished when the run was paused, so going on costs no repair. */
  | 'work_unfinished'
  /** A loop has waited, and runs the acceptance again. */
  | 'waited'
  /** Under an objective: an attempt was kept or put back, the model gets another, or the best is to be confirmed. */
  | 'weighed'
  | 'next_attempt'
  | 'search_ended'
  | 'out_of_chances'
  /** Nothing that the model could do would help, as with a board out of reach. */
  | 'cannot_judge';

const AT_WORK = { stopped: 'verifying', gave_up: 'blocked' } as const;

const TRANSITIONS: Record<Phase, Partial<Record<PhaseEvent, Phase>>> = {
  planning: { ...AT_WORK, acted: 'executing' },
  executing: AT_WORK,
  repairing: AT_WORK,
  improving: AT_WORK,
  verifying: {
    passed: 'accepted',
    fell_short: 'diagnosing',
    weighed: 'diagnosing',
    next_attempt: 'improving',
  },
  diagnosing: {
    repair_granted: 'repairing',
    work_unfinished: 'executing',
    waited: 'verifying',
    next_attempt: 'improving',
    search_ended: 'verifying',
    out_of_chances: 'failed',
    cannot_judge: 'blocked',
  },
  accepted: {},
  failed: {},
  blocked: {},
};

/** An event that does not apply to the phase leaves it unchanged. */
export function nextPhase(phase: Phase, event: PhaseEvent): Phase {
  return TRANSITIONS[phase][event] ?? phase;
}
