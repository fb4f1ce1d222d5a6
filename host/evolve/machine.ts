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

export interface Ground {
  /** The user's HEAD commit. */
  head: string;
  /** What the next item is built on. */
  base: string;
  /** Where the branch pointed when it was read. It is moved only if it still points there. */
  tip: string | undefined;
}

export interface Job {
  ground: Ground;
  item: Item;
}

export interface Candidate extends Job {
  commit: string;
}

export interface Halt {
  why: 'finished' | 'dirty_tree' | 'red_start' | 'repeated_failure' | 'needs_person';
  reason: string;
  next?: string;
}

export interface Setback {
  item: Item;
  change: Pick<Item, 'state' | 'failures' | 'note'>;
}

export type Stage =
  | { phase: 'surveying' }
  | { phase: 'testing' | 'choosing' | 'researching'; ground: Ground }
  | ({ phase: 'building' } & Job)
  | ({ phase: 'reviewing' | 'verifying' | 'committing' } & Candidate)
  | ({ phase: 'noting' } & Setback)
  | { phase: 'halted'; halt: Halt };

export type Happening =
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

export interface Rules {
  branch: string;
  maxItems: number;
  maxFailures: number;
}

export interface State {
  stage: Stage;
  committed: Candidate[];
  /** The commit on which the acceptance last passed. */
  green?: string;
  failedResearch: number;
}

export const START: State = { stage: { phase: 'surveying' }, committed: [], failedResearch: 0 };

const SURVEY: Stage = { phase: 'surveying' };

const halted = (why: Halt['why'], reason: string, next?: string): Stage => ({
  phase: 'halted',
  halt: { why, reason, next },
});

function afterSurvey(survey: Survey, { green }: State, { branch }: Rules): Stage {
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
  return { phase: base === green ? 'choosing' : 'testing', ground: { head, base, tip } };
}

/** Later items may depend on this one, so the backlog is not continued past it. */
function afterChoice(ground: Ground, item: Item | undefined): Stage {
  if (!item) return { phase: 'researching', ground };
  const { id, state, failures, note } = item;
  if (state === 'open') return { phase: 'building', ground, item };
  const next = `moss evolve retry ${id} "${state === 'failed' ? 'ADVICE' : 'ANSWER'}", or moss evolve drop ${id}`;
  return state === 'failed'
    ? halted('repeated_failure', `Item ${id} failed ${plural(failures, 'time')}. ${note}`, next)
    : halted('needs_person', `Item ${id} needs your decision. ${note}`, next);
}

function afterSetback(item: Item, happening: Happening, { maxFailures }: Rules): Stage | undefined {
  if (happening.type === 'needs_person')
    return {
      phase: 'noting',
      item,
      change: { state: 'waiting', failures: item.failures, note: happening.reason },
    };
  if (happening.type !== 'fell_short') return undefined;
  const failures = item.failures + 1;
  const state = failures >= maxFailures ? 'failed' : 'open';
  return { phase: 'noting', item, change: { state, failures, note: happening.reason } };
}

function afterResearch(state: State, happening: Happening, rules: Rules): Partial<State> | undefined {
  if (happening.type === 'passed') return { stage: SURVEY, failedResearch: 0 };
  if (happening.type === 'found_nothing')
    return { stage: halted('finished', happening.reason, 'moss evolve add "TASK"') };
  if (happening.type !== 'fell_short') return undefined;
  const failedResearch = state.failedResearch + 1;
  const reason = `Research failed ${plural(failedResearch, 'time')}. ${happening.reason}`;
  const isOver = failedResearch >= rules.maxFailures;
  return {
    failedResearch,
    stage: isOver ? halted('repeated_failure', reason, 'moss evolve add "TASK"') : SURVEY,
  };
}

function changeBy(state: State, happening: Happening, rules: Rules): Partial<State> | undefined {
  const { stage } = state;
  const { type } = happening;
  const to = (next: Stage | false | undefined): Partial<State> | undefined =>
    next ? { stage: next } : undefined;
  switch (stage.phase) {
    case 'surveying':
      return to(type === 'surveyed' && afterSurvey(happening.survey, state, rules));
    case 'testing': {
      const { base } = stage.ground;
      if (type === 'passed') return { green: base, stage: { ...stage, phase: 'choosing' } };
      if (type !== 'fell_short') return undefined;
      const reason = `The start is red, in a clean copy of ${base.slice(0, 12)}: ${happening.reason}`;
      return to(
        halted(
          'red_start',
          reason,
          'Mend that first. If it needs files that git ignores, make them with --setup.',
        ),
      );
    }
    case 'choosing':
      return to(type === 'chosen' && afterChoice(stage.ground, happening.item));
    case 'researching':
      return afterResearch(state, happening, rules);
    case 'building':
      if (type === 'built') return to({ ...stage, phase: 'reviewing', commit: happening.commit });
      return to(afterSetback(stage.item, happening, rules));
    case 'reviewing':
    case 'verifying':
      if (type !== 'passed') return to(afterSetback(stage.item, happening, rules));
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

/** An event that does not apply to the phase leaves it unchanged. */
export function advance(state: State, happening: Happening, rules: Rules): State {
  return { ...state, ...changeBy(state, happening, rules) };
}
