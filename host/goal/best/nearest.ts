// Which attempt a goal that fails should leave. A pure decision.
import { type Criterion, parseCriterion, shortfallOf } from '../../check/definition/criterion.ts';
import { entriesOf, type Entry, type EntryOf, lastEntry } from '../../ledger/events.ts';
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
  /** Its measurement broke, as at a reboot, and no other board failed it. It may yet be the one that passes. */
  isUnjudged?: boolean;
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

const sinceLastAttempt = (before: readonly Entry[]): Entry[] =>
  before.slice(before.findLastIndex(({ type }) => type === 'attempt_judged') + 1);

/** The attempt's own round is the last one before its judgement. */
function measurementsIn(own: readonly Entry[]): EntryOf<'measurement_judged'>[] {
  const round = lastEntry(own, 'round_started')?.round;
  return entriesOf(own, 'measurement_judged').filter((one) => one.round === round);
}

/** It broke on the board, or the host could not store it. */
function hasLostMeasurement(own: readonly Entry[]): boolean {
  const stored = measurementsIn(own);
  const boards = lastEntry(own, 'round_started')?.devices ?? [];
  return stored.length < boards.length || stored.some(({ isLost }) => isLost);
}

function taintOf(before: readonly Entry[], reason: string): Contender['taint'] {
  const own = sinceLastAttempt(before);
  if (entriesOf(own, 'gate').some(({ kind }) => kind === 'tampered')) return 'was tampered with';
  const vetoes = entriesOf(before, 'change_reviewed').filter(({ result }) => result === 'vetoed');
  if (vetoes.some((veto) => reason.includes(veto.reason))) return 'was vetoed';
  return measurementsIn(own).some(({ same }) => same?.differing) ? 'gave different results' : undefined;
}

export function contendersIn(entries: readonly Entry[]): Contender[] {
  const all = attemptsIn(entries).map((judged) => {
    const before = entries.slice(0, entries.indexOf(judged));
    const isLost = hasLostMeasurement(sinceLastAttempt(before));
    return {
      ...judged,
      taint: taintOf(before, judged.reason),
      isUnjudged: isLost && judged.verdict !== 'fail',
    };
  });
  // The same files are no better for being measured again, and failing before anyone looked.
  return all.map(({ criteria, taint, build, isUnjudged }, index) => ({
    attempt: index + 1,
    criteria,
    isUnjudged,
    taint: taint ?? all.find((other) => build !== undefined && other.build === build && other.taint)?.taint,
  }));
}

/** The latest of those that came nearest. */
export function nearestOf(contenders: readonly Contender[], read?: Reader): Contender | undefined {
  const clean = contenders.filter(({ taint }) => taint === undefined);
  const least = Math.min(...clean.map(({ criteria }) => distanceOf(criteria, read)));
  return clean.findLast(({ criteria }) => distanceOf(criteria, read) <= least + MARGIN);
}
