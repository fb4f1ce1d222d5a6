// How the last run ended: for the first screen and the `Next:` line.
import { hasInstructions } from '../app/workspace.ts';
import type { StoredRun } from '../ledger/store.ts';
import { inSession } from './views/next.ts';

export function nextAfter({ record, entries }: StoredRun): string | undefined {
  const { kind, status, next, runId } = record;
  const isUnfinished = status === 'interrupted' || status === 'incomplete';
  if (kind === 'chat' && isUnfinished) return '/resume goes on with that conversation';
  if (kind !== 'chat' && next === `moss task resume ${runId}`) return '/goal resume';
  if (kind !== 'chat' && next !== null) return inSession(next);
  return entries.some(({ type }) => type === 'checkpoint') ? '/diff shows what changed' : undefined;
}

export function firstNext(workspace: string, last: StoredRun | undefined, hasModel: boolean): string {
  if (!hasModel) return '/setup chooses a model; /check needs none';
  return (
    (last && nextAfter(last)) ??
    (!hasInstructions(workspace)
      ? '/init writes an AGENTS.md for this project'
      : 'ask anything, or set a /goal that a command or a board must prove')
  );
}
