// How the user's check has gone so far in a goal, so that the model sees whether its last change helped.
import { cutMasked } from '../../../shared/secrets.ts';
import type { Entry, EntryOf } from '../../ledger/events.ts';
import type { Round } from '../../ledger/events/check.ts';
import type { CriterionResult } from '../../ledger/record.ts';
import { formatFigure, formatObserved } from '../definition/criterion-text.ts';
import type { Part } from './fit.ts';

const MOST_SHOWN = 8;
const LINE_WIDTH = 140;

function figuresIn({ criteria, reason }: { criteria: CriterionResult[]; reason: string }): string {
  const seen = criteria.filter(({ observed }) => observed !== null);
  const shown = seen.filter(
    ({ device }) => device === (seen.find((row) => row.result !== 'pass') ?? seen[0])?.device,
  );
  return (
    shown.map((row) => `${row.criterion.split(/[ <>=]/)[0]} = ${formatObserved(row)}`).join(', ') || reason
  );
}

/** Figures that all held do not say why an attempt failed, as with other results or a veto. */
const otherCauseOf = ({ verdict, criteria, reason }: EntryOf<'attempt_judged'>): string =>
  verdict !== 'pass' && criteria.length > 0 && criteria.every(({ result }) => result === 'pass')
    ? `. ${cutMasked(reason, 50)}`
    : '';

/** What came before `current`: the untouched build, each attempt, and the model's own runs of the user's check. */
export function historyOf(entries: readonly Entry[], current: Round): Part {
  const lines: string[] = [];
  let [attempts, isVerifying] = [0, false];
  let round: Round | undefined;
  let label: string | undefined;
  for (const entry of entries) {
    if (entry.type === 'phase') isVerifying = entry.phase === 'verifying';
    if (entry.type === 'round_started') {
      if (entry.round === current.round) break;
      round = entry;
      const isTry = entry.definedBy === 'user' && !entry.step && !isVerifying;
      label = entry.step?.of === 'untouched' ? 'untouched' : isTry ? 'you measured' : undefined;
    }
    if (entry.type === 'measurement_judged' && label && entry.device === round?.devices[0])
      lines.push(`- ${label}: ${figuresIn(entry)}`);
    if (entry.type === 'attempt_weighed') {
      const figure = entry.value === null ? '' : `, ${entry.objective.metric} = ${formatFigure(entry.value)}`;
      lines.push(`${lines.pop()}${figure}${entry.isKept ? '' : '; put back'}`);
    }
    if (entry.type === 'attempt_judged' && !entry.isConfirmation)
      lines.push(
        `- attempt ${++attempts}, ${entry.verdict.toUpperCase()}: ${figuresIn(entry)}${otherCauseOf(entry)}`,
      );
  }
  const shown = lines.length > MOST_SHOWN ? [...lines.slice(0, 1), ...lines.slice(1 - MOST_SHOWN)] : lines;
  return {
    head: 'Before this, oldest first:',
    lines: shown.map((line) => cutMasked(line, LINE_WIDTH)),
    drops: 'middle',
  };
}
