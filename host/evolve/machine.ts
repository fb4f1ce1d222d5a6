// The rules of evolve. Pure. A commit reaches `committing` only after a review and then moss's own acceptance of that
// same commit. Nothing that a model says is one of these events.
import { plural } from '../../shared/text.ts';
import { nameSome } from '../goal/seals/describe.ts';
import type { Item } from './backlog.ts';

/** The repository as it stands. */
export interface Survey {
  uncommitted: string[];
  head: string | undefined;
  hasIdentity: boolean;
  /** Of evolve's branch. */
  tip: string | undefined;
  /** `merged`: HEAD holds all of the branch, or there is none. `ahead`: the branch holds all of HEAD. */
  relation: 'merged' | 'ahead' | 'diverged';
  checkedOutIn: string | undefined;
}

export interface Baseline {
  /** The user's HEAD commit. */
  head: string;
  /** What the next item is built on. */
  base: string;
  /** Where the branch pointed when it was read. It is moved only if it still points there. */
  tip: string | undefined;
}

export interface ItemWork {
  baseline: Baseline;
  item: Item;
}

export interface Candidate extends ItemWork {
  commit: string;
}

export interface Halt {
  why: 'finished' | 'dirty_tree' | 'red_start' | 'repeated_failure' | 'needs_person';
  reason: string;
  next?: string;
}

export interface ItemFailure {
  item: Item;
  change: Pick<Item, 'state' | 'failures' | 'note'>;
}

export type EvolveStage =
  | { phase: 'surveying' }
  | { phase: 'testing' | 'choosing' | 'researching'; baseline: Baseline }
  | ({ phase: 'building' } & ItemWork)
  | ({ phase: 'reviewing' | 'verifying' | 'committing' } & Candidate)
  | ({ phase: 'noting' } & ItemFailure)
  | { phase: 'halted'; halt: Halt };

export type EvolveEvent =
  | { type: 'surveyed'; survey: Survey }
  | { type: 'chosen'; item: Item | undefined }
  | { type: 'built'; commit: string }
  /** The phase did what it is for. */
  | { type: 'passed' }
  | { type: 'fell_short'; reason: string }
  | { type: 'needs_person'; reason: string }
  | { type: 'found_nothing'; reason: string }
  /** A person changed the repository or the backlog meanwhile. */
  | { type: 'overtaken' };

export interface EvolveRules {
  branch: string;
  maxItems: number;
  maxFailures: number;
}

export interface State {
  stage: EvolveStage;
  committed: Candidate[];
  /** The commit on which the acceptance last passed. */
  green?: string;
  failedResearch: number;
  /** The backlog has been empty in this run, so an item with a direction is this run's own idea. */
  hasResearched?: boolean;
}

export const START: State = { stage: { phase: 'surveying' }, committed: [], failedResearch: 0 };

const SURVEY: EvolveStage = { phase: 'surveying' };

const halted = (why: Halt['why'], reason: string, next?: string): EvolveStage => ({
  phase: 'halted',
  halt: { why, reason, next },
});

function afterSurvey(survey: Survey, { green }: State, { branch }: EvolveRules): EvolveStage {
  const { uncommitted, head, tip, relation, checkedOutIn } = survey;
  if (uncommitted.length > 0) {
    const reason = `The tree is dirty: ${nameSome(uncommitted)}.`;
    return halted('dirty_tree', reason, 'Commit or stash that, then: moss evolve');
  }
  if (head === undefined)
    return halted('needs_person', 'The repository has no commit to build on.', 'git commit');
  if (!survey.hasIdentity)
    return halted(
      'needs_person',
      'Git has no name to commit under.',
      'Set user.name and user.email with git config.',
    );
  if (checkedOutIn !== undefined) {
    const reason = `${branch} is checked out in ${checkedOutIn}, and moss moves no branch under your files.`;
    return halted('needs_person', reason, 'Switch to another branch there, or name another with --branch.');
  }
  if (relation === 'diverged') {
    const reason = `${branch} and your HEAD each have commits that the other lacks.`;
    return halted(
      'needs_person',
      reason,
      `Merge, rebase or delete ${branch}, or name another with --branch.`,
    );
  }
  const base = relation === 'ahead' ? (tip ?? head) : head;
  return { phase: base === green ? 'choosing' : 'testing', baseline: { head, base, tip } };
}

/** Later items may depend on this one, so the backlog is not continued past it. */
function afterChoice(baseline: Baseline, item: Item | undefined): EvolveStage {
  if (!item) return { phase: 'researching', baseline };
  const { id, state, failures, note } = item;
  if (state === 'open') return { phase: 'building', baseline, item };
  const next = `moss evolve retry ${id} "${state === 'failed' ? 'ADVICE' : 'ANSWER'}", or moss evolve drop ${id}`;
  return state === 'failed'
    ? halted('repeated_failure', `Item ${id} failed ${plural(failures, 'time')}. ${note}`, next)
    : halted('needs_person', `Item ${id} needs your decision. ${note}`, next);
}

function afterSetback(item: Item, event: EvolveEvent, { maxFailures }: EvolveRules): EvolveStage | undefined {
  if (event.type === 'needs_person')
    return {
      phase: 'noting',
      item,
      change: { state: 'waiting', failures: item.failures, note: event.reason },
    };
  if (event.type !== 'fell_short') return undefined;
  const failures = item.failures + 1;
  const state = failures >= maxFailures ? 'failed' : 'open';
  return { phase: 'noting', item, change: { state, failures, note: event.reason } };
}

function afterResearch(state: State, event: EvolveEvent, rules: EvolveRules): Partial<State> | undefined {
  if (event.type === 'passed') return { stage: SURVEY, failedResearch: 0 };
  if (event.type === 'found_nothing')
    return { stage: halted('finished', event.reason, 'moss evolve add "TASK"') };
  if (event.type !== 'fell_short') return undefined;
  const failedResearch = state.failedResearch + 1;
  const reason = `Research failed ${plural(failedResearch, 'time')}. ${event.reason}`;
  const isOver = failedResearch >= rules.maxFailures;
  return {
    failedResearch,
    stage: isOver ? halted('repeated_failure', reason, 'moss evolve add "TASK"') : SURVEY,
  };
}

function changeBy(state: State, event: EvolveEvent, rules: EvolveRules): Partial<State> | undefined {
  const { stage } = state;
  const { type } = event;
  const to = (next: EvolveStage | false | undefined): Partial<State> | undefined =>
    next ? { stage: next } : undefined;
  switch (stage.phase) {
    case 'surveying':
      return to(type === 'surveyed' && afterSurvey(event.survey, state, rules));
    case 'testing': {
      const { base } = stage.baseline;
      if (type === 'passed') return { green: base, stage: { ...stage, phase: 'choosing' } };
      if (type !== 'fell_short') return undefined;
      const reason = `The start is red, in a clean copy of ${base.slice(0, 12)}: ${event.reason}`;
      return to(
        halted(
          'red_start',
          reason,
          'Mend that first. If it needs files that git ignores, make them with --setup.',
        ),
      );
    }
    case 'choosing':
      return to(type === 'chosen' && afterChoice(stage.baseline, event.item));
    case 'researching':
      return afterResearch(state, event, rules);
    case 'building':
      if (type === 'built') return to({ ...stage, phase: 'reviewing', commit: event.commit });
      return to(afterSetback(stage.item, event, rules));
    case 'reviewing':
    case 'verifying':
      if (type !== 'passed') return to(afterSetback(stage.item, event, rules));
      return to({ ...stage, phase: stage.phase === 'reviewing' ? 'verifying' : 'committing' });
    case 'committing': {
      if (type !== 'passed') return to(type === 'overtaken' && SURVEY);
      const committed = [...state.committed, stage];
      const next = committed.length >= rules.maxItems ? halted('finished', '') : SURVEY;
      return { committed, green: stage.commit, stage: next };
    }
    case 'noting':
      return to(type === 'passed' && SURVEY);
    default:
      return undefined;
  }
}

/**
 * Whether a setback now leaves the run a success: it has commits, and the stage works on nothing that a person asked
 * for, but on research or on what research proposed.
 */
export function isExtraWork({ stage, committed, hasResearched }: State, chosen?: Item): boolean {
  const item = 'item' in stage ? stage.item : chosen;
  const isProposed = hasResearched === true && item?.direction !== undefined;
  return committed.length > 0 && (stage.phase === 'researching' || isProposed);
}

/** An event that does not apply to the phase leaves it unchanged. */
export function advance(state: State, event: EvolveEvent, rules: EvolveRules): State {
  const next = { ...state, ...changeBy(state, event, rules) };
  const { stage } = next;
  if (stage.phase === 'researching') return { ...next, hasResearched: true };
  if (stage.phase !== 'halted' || stage.halt.why === 'finished') return next;
  if (!isExtraWork(state, event.type === 'chosen' ? event.item : undefined)) return next;
  const advice = event.type === 'chosen' ? ` (${stage.halt.next})` : '';
  return { ...next, stage: halted('finished', stage.halt.reason + advice) };
}
