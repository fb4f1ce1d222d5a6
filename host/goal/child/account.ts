// What a child spends counts against every run above it.
import { Exit, MossError } from '../../../shared/error.ts';
import { entriesOf, lastEntry, type Entry, type Listener } from '../../ledger/events.ts';
import type { Budget } from '../../ledger/events/goal.ts';
import type { Run } from '../../ledger/run.ts';
import type { Model } from '../../model/model.ts';
import { exhaustion } from '../budget.ts';

interface Lineage {
  parent: Run;
  budget: Budget;
}

const lineages = new WeakMap<Run, Lineage>();

export function noteLineage(child: Run, lineage: Lineage): void {
  lineages.set(child, lineage);
}

/** The parent first, and the user's own run last. */
export function ancestorsOf(run: Run): Run[] {
  const parent = lineages.get(run)?.parent;
  return parent ? [parent, ...ancestorsOf(parent)] : [];
}

const chargesIn = (run: Run): Entry[] => entriesOf(run.entries, 'spent').filter(({ childId }) => childId);

/**
 * Adds the cost of each of the child's requests to the parent's log. After a crash, comparing the two logs shows
 * what is missing, so nothing is counted twice or left out.
 */
export function chargeAsItGoes(parent: Run, childId: string, earlier: readonly Entry[]): Listener {
  const paid = entriesOf(parent.entries, 'spent').filter((entry) => entry.childId === childId).length;
  const requests = earlier.filter((entry) => entry.type === 'turn' || entry.type === 'spent');
  for (const { usage } of requests.slice(paid)) parent.append({ type: 'spent', usage, childId });
  return (event) => {
    if (event.type === 'turn' || event.type === 'spent')
      parent.append({ type: 'spent', usage: event.usage, childId });
  };
}

/** A child's turns include those of its own children, so it cannot gain turns by starting more of them. */
function whySpent(run: Run): string | undefined {
  const { record } = run;
  const own = lineages.get(run)?.budget;
  if (own) return exhaustion(own, { ...record, turns: record.turns + chargesIn(run).length })?.reason;
  const budget = lastEntry(run.entries, 'goal_set')?.budget;
  return budget && exhaustion({ ...budget, maxTurns: undefined }, record)?.reason;
}

function refuseIfSpent(child: Run): void {
  for (const run of [child, ...ancestorsOf(child)]) {
    const reason = whySpent(run);
    if (reason !== undefined)
      throw new MossError(Exit.unproven, run === child ? reason : `${reason} It is that of run ${run.id}.`);
  }
}

/** The model, as long as this child and every run above it have budget left. */
export function withinBudgets(model: Model, child: Run): Model {
  const reply: Model['reply'] = async (request, options) => {
    refuseIfSpent(child);
    return model.reply(request, options);
  };
  return new Proxy(model, { get: (target, key) => (key === 'reply' ? reply : Reflect.get(target, key)) });
}
