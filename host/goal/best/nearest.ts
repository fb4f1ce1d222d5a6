// Which attempt a goal that fails should leave. A pure decision.
import { type Criterion, parseCriterion, shortfallOf } from '../../check/definition/criterion.ts';
import { entriesOf, type Entry, lastEntry } from '../../ledger/events.ts';
import type { CriterionResult } from '../../ledger/record.ts';
import { attemptsIn } from './put-back.ts';

/** An earlier attempt displaces a later one only if it is nearer by more than a steady figure wavers. */
const MARGIN = 0.02;

export interface Contender {
  /** From 1; 0 is the untouched build. */
  attempt: number;
  criteria: CriterionResult[];
  /** Why it can never be the best. */
  taint?: 'was tampered with' | 'was vetoed' | 'gave different results';
}

/** Gives a criterion as it is judged, in its metric's own unit. */
type Reader = (text: string) => Criterion;

/** From 0 to 1: the share of the way to its bound that a figure has still to go. */
function missOf({ criterion: text, observed, result }: CriterionResult, read: Reader): number {
  if (result === 'pass') return 0;
  // A measurement that is stopped at one broken bound leaves the other criteria open.
  const unknown = result === 'fail' ? Infinity : 0;
  if (observed === null) return unknown;
  const criterion = read(text);
  const shortfall = shortfallOf(criterion)(observed);
  // Where it failed with a good figure, the workload died or fell silent.
  if (!(shortfall > 0)) return unknown;
  return Math.min(1, shortfall / Math.max(Math.abs(criterion.value), Math.abs(observed), shortfall));
}

/** 0 where every criterion holds, and Infinity where the figures say nothing. */
export function distanceOf(criteria: readonly CriterionResult[], read: Reader = parseCriterion): number {
  const known = criteria.filter(({ observed, result }) => observed !== null || result === 'pass');
  const hasFailed = criteria.some(({ result }) => result === 'fail');
  if (known.length === 0 || (known.length < criteria.length && !hasFailed)) return Infinity;
  const boards = new Set(known.map(({ device }) => device));
  return criteria.reduce((sum, row) => sum + missOf(row, read), 0) / boards.size;
}

function taintOf(before: readonly Entry[], reason: string): Contender['taint'] {
  const own = before.slice(before.findLastIndex(({ type }) => type === 'attempt_judged') + 1);
  if (entriesOf(own, 'gate').some(({ kind }) => kind === 'tampered')) return 'was tampered with';
  const vetoes = entriesOf(before, 'change_reviewed').filter(({ result }) => result === 'vetoed');
  if (vetoes.some((veto) => reason.includes(veto.reason))) return 'was vetoed';
  const round = lastEntry(own, 'round_started')?.round;
  const differs = entriesOf(own, 'measurement_judged').some(
    (one) => one.round === round && one.same?.differing,
  );
  return differs ? 'gave different results' : undefined;
}

export function contendersIn(entries: readonly Entry[]): Contender[] {
  const all = attemptsIn(entries).map((judged) => ({
    ...judged,
    taint: taintOf(entries.slice(0, entries.indexOf(judged)), judged.reason),
  }));
  // The same files are no better for being measured again, and failing before anyone looked.
  return all.map(({ criteria, taint, build }, index) => ({
    attempt: index + 1,
    criteria,
    taint: taint ?? all.find((other) => build !== undefined && other.build === build && other.taint)?.taint,
  }));
}

/** The latest of those that came nearest. */
export function nearestOf(contenders: readonly Contender[], read?: Reader): Contender | undefined {
  const clean = contenders.filter(({ taint }) => taint === undefined);
  const least = Math.min(...clean.map(({ criteria }) => distanceOf(criteria, read)));
  return clean.findLast(({ criteria }) => distanceOf(criteria, read) <= least + MARGIN);
}
