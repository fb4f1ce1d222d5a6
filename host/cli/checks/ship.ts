// How a shipment is watched and how it ends on a terminal, for `moss ship` and for `moss resume`.
import type { CheckFrontEnd, GoalFrontEnd } from '../../app/commands/front-end.ts';
import type { Listener } from '../../ledger/events.ts';
import { describe } from '../../view/events.ts';
import { reportGoal } from '../goals/report.ts';
import { note } from '../print.ts';
import { detach, isDetached, reportWhenAtWork } from '../runs/detach.ts';
import { checkFrontEnd } from './front-end.ts';

const TOLD = ['shipment_planned', 'gate', 'trial_settled'];

export function shipFrontEnd(flags: { json?: boolean }): CheckFrontEnd & Pick<GoalFrontEnd, 'detach'> {
  const forChecks = checkFrontEnd(flags);
  const { workspace } = forChecks;
  return {
    ...forChecks,
    detach: isDetached ? undefined : () => detach(workspace, flags),
    watch(kind) {
      const context = forChecks.watch(kind);
      if (isDetached) return { ...context, prompt: undefined, listener: reportWhenAtWork(workspace) };
      const listener: Listener = (event, runId) => {
        const { screen } = TOLD.includes(event.type) ? describe(event) : {};
        if (screen) note(...screen);
        context.listener?.(event, runId);
      };
      return { ...context, listener };
    },
    conclude: (record) => reportGoal(workspace, record, flags),
  };
}
