// The outcome of a run of evolve. Pure.
import { plural, shellWord } from '../../shared/text.ts';
import { judged } from '../ledger/outcome.ts';
import type { Outcome } from '../ledger/record.ts';
import type { Candidate, Halt } from './machine.ts';

export function describeCommitted(committed: Candidate[], branch: string): string {
  if (committed.length === 0) return 'Nothing was committed.';
  const names = committed.map(({ item, commit }) => `${item.id} (${commit.slice(0, 8)})`);
  return `Committed ${plural(committed.length, 'item')} to ${branch}: ${names.join(', ')}.`;
}

export function outcomeOf({ why, reason, next }: Halt, committed: Candidate[], branch: string): Outcome {
  const tally = describeCommitted(committed, branch);
  const told = [reason.trim(), tally].join(reason.includes('\n') ? '\n' : ' ').trim();
  if (why === 'repeated_failure') return judged('fail', told, next);
  if (why !== 'finished') return { ...judged('inconclusive', told, next), status: 'blocked' };
  if (committed.length === 0) return judged('inconclusive', told, next);
  // The project's tests passed before, too. So unless an item has its own acceptance, only a model says it is done.
  const authority = committed.every(({ item }) => item.accept !== undefined) ? 'user' : 'model';
  return { ...judged('pass', told, `git log --patch ${shellWord(`HEAD..${branch}`)}`), authority };
}
