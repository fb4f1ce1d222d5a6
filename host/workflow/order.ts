// Which steps may begin. Pure.
import type { StepState } from '../ledger/record.ts';

interface Node {
  id: string;
  dependsOn: string[];
}

/** Ids that lead back to the first of them, which is named again at the end. */
export function findCycle(nodes: Node[]): string[] | undefined {
  const cleared = new Set<string>();
  function visit(id: string, path: string[]): string[] | undefined {
    if (path.includes(id)) return [...path.slice(path.indexOf(id)), id];
    if (cleared.has(id)) return undefined;
    for (const other of nodes.find((node) => node.id === id)?.dependsOn ?? []) {
      const cycle = visit(other, [...path, id]);
      if (cycle) return cycle;
    }
    cleared.add(id);
    return undefined;
  }
  return nodes.map(({ id }) => visit(id, [])).find(Boolean);
}

/** Whether the steps that depend on it may go ahead. */
export const isDone = (state: StepState): boolean => state === 'passed' || state === 'unverified';

/** The waiting steps that can begin now, and those that never can, each with the step that is to blame. */
export function nextMoves<Step extends Node>(
  steps: Step[],
  stateOf: (id: string) => StepState,
  concurrency: number,
): { begin: Step[]; block: [step: Step, by: string][] } {
  const waiting = steps.filter(({ id }) => stateOf(id) === 'waiting');
  const room = concurrency - steps.filter(({ id }) => stateOf(id) === 'running').length;
  const isLost = (id: string): boolean => ['failed', 'incomplete', 'blocked'].includes(stateOf(id));
  return {
    begin: waiting.filter(({ dependsOn }) => dependsOn.map(stateOf).every(isDone)).slice(0, room),
    block: waiting.flatMap((step): [Step, string][] => {
      const by = step.dependsOn.find(isLost);
      return by === undefined ? [] : [[step, by]];
    }),
  };
}
