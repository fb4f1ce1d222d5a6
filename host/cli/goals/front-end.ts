// How work with a model is started, watched and ended on the command line.
import type { GoalFrontEnd } from '../../app/commands/front-end.ts';
import type { ResumeFlags } from '../../app/commands/goal.ts';
import { askYesNo, canAsk } from '../ask.ts';
import { checkFrontEnd } from '../checks/front-end.ts';
import { shipFrontEnd } from '../checks/ship.ts';
import { detach, isDetached, reportWhenAtWork } from '../runs/detach.ts';
import { reportGoal } from './report.ts';
import { goalView } from './view.ts';
import { openAgent } from '../chat/open-agent.ts';
import { treeView } from '../runs/tree-view.ts';

export function goalFrontEnd(flags: ResumeFlags): GoalFrontEnd {
  const forChecks = checkFrontEnd(flags);
  const { workspace } = forChecks;
  const mayAsk = !flags.json;
  return {
    ...forChecks,
    agent: () => openAgent(flags, { mayAsk }),
    detach: isDetached ? undefined : () => detach(workspace, flags),
    offerTests: async (tests) =>
      mayAsk && canAsk() && askYesNo(`Judge this goal by \`${tests}\`?`, { fallback: true }),
    watch(kind) {
      if (kind === 'ship') return shipFrontEnd(flags).watch(kind);
      const context = forChecks.watch(kind);
      if (kind === 'check') return context;
      if (isDetached) return { ...context, prompt: undefined, listener: reportWhenAtWork(workspace) };
      return { ...context, listener: kind === 'task' || kind === 'loop' ? goalView() : treeView() };
    },
    conclude: (record) =>
      record.kind === 'check' ? forChecks.conclude(record) : reportGoal(workspace, record, flags),
  };
}
