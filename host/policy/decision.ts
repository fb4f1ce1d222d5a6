import { cutMasked } from '../../shared/secrets.ts';
import type { HazardKind } from './hazards/hazard.ts';
import type { Action, Policy } from './policy.ts';
import type { Rule } from './rule.ts';

export interface Decision {
  action: Action;
  /** One or two sentences, for the person who is asked or the model that is refused. */
  reason: string;
  /** The rules that an "always" answer adds. Empty where no rule would stop the question. */
  always: string[];
  /** Set for a dangerous action on a board, also when it is allowed. */
  hazard?: HazardKind;
  /** Mode auto alone asks, and only about commands. So its approver may say yes in the user's place. */
  isForApprover?: true;
}

export function allow(reason: string): Decision {
  return { action: 'allow', reason, always: [] };
}

/** The weakest reason to allow a call. Any other reason is shown in its place. */
export const LOOKS = allow('It changes nothing.');

export function ask(reason: string, ...always: string[]): Decision {
  return { action: 'ask', reason, always };
}

export function deny(reason: string): Decision {
  return { action: 'deny', reason, always: [] };
}

/** Short enough for one line of a prompt. */
export function quoted(text: string): string {
  const line = text.replaceAll(/\s+/g, ' ');
  return `\`${cutMasked(line, 120)}\``;
}

/** A refusal outranks a question. Questions merge, so that one answer is given knowing all of them. */
export function strictest(decisions: (Decision | undefined)[]): Decision {
  const made = decisions.filter((decision) => decision !== undefined);
  const refusal = made.find(({ action }) => action === 'deny');
  if (refusal) return refusal;
  const questions = made.filter(({ action }) => action === 'ask');
  const hazardous = (questions.length > 0 ? questions : made)
    .filter(({ hazard }) => hazard)
    // Report a known danger before a command that merely could not be read.
    .toSorted((a, b) => Number(a.hazard === 'unreadable') - Number(b.hazard === 'unreadable'));
  if (questions.length === 0) return hazardous[0] ?? made.find((decision) => decision !== LOOKS) ?? LOOKS;
  const reasons = [...new Set([...hazardous, ...questions].map(({ reason }) => reason))];
  const shown = reasons.length > 5 ? [...reasons.slice(0, 5), `And ${reasons.length - 5} more.`] : reasons;
  const canRemember = questions.every(({ always }) => always.length > 0);
  const always = canRemember ? new Set(questions.flatMap((question) => question.always)) : [];
  const isForApprover = questions.every((one) => one.isForApprover) && !made.some(({ hazard }) => hazard);
  return {
    ...ask(shown.join(' '), ...always),
    ...(hazardous[0] && { hazard: hazardous[0].hazard }),
    ...(isForApprover && { isForApprover }),
  };
}

/** What the deny and ask rules say, if any fits. No allow rule or mode overrides them. */
export function restriction(
  policy: Policy,
  subject: string,
  fits: (rule: Rule) => boolean,
): Decision | undefined {
  const denied = policy.rules.deny.find(fits);
  if (denied) return deny(`The rule ${denied.text} denies ${subject}.`);
  const asked = policy.rules.ask.find(fits);
  return asked && ask(`The rule ${asked.text} asks before ${subject}.`);
}

export function permission(policy: Policy, fits: (rule: Rule) => boolean): Decision | undefined {
  const rule = policy.rules.allow.find(fits);
  return rule && allow(`The rule ${rule.text} allows it.`);
}

/** The refusal of a change, in a run that may make none. */
export function frozen(policy: Policy, subject: string): Decision | undefined {
  if (policy.confinement === 'read-only') return deny(`This run is read-only, which rules out ${subject}.`);
  if (policy.mode === 'plan') return deny(`Plan mode changes nothing, which rules out ${subject}.`);
  return undefined;
}

/** What the mode says about something that no rule covers. */
export function byMode({ mode }: Policy, subject: string, ...always: string[]): Decision {
  return mode === 'full'
    ? allow('Mode full allows it.')
    : ask(`Mode ${mode} asks before ${subject}.`, ...always);
}

/** As `byMode`, for a part of a command. */
export function commandByMode(policy: Policy, subject: string, ...always: string[]): Decision {
  return { ...byMode(policy, subject, ...always), ...(policy.mode === 'auto' && { isForApprover: true }) };
}

/** The refusal that stands in for a question where nobody can answer. */
export function unanswered({ reason, always, hazard }: Decision): string {
  const ways = [
    ...(hazard ? ['--trust-device'] : []),
    ...(always.length > 0 ? [`the allow rule ${always.join(' and ')}`] : []),
  ];
  const advice = ways.length > 0 ? ` The user can permit it with ${ways.join(' or ')}.` : '';
  return `${reason} Nobody is here to confirm it, so it was refused.${advice}`;
}
