// `moss -p --accept`: a goal, with the output of an answer.
import type { Agent } from '../conversation/agent.ts';
import type { Listener } from '../ledger/events.ts';
import type { RunRecord } from '../ledger/record.ts';
import { pursueGoal } from '../task/pursue.ts';
import { goalDevices } from './goal-devices.ts';
import { goalView } from './goal-view.ts';

/** The output format shows the conversation; a goal's own view adds these. */
const GOAL_EVENTS = new Set(['sealed', 'phase', 'attempt_judged']);

export async function answerUntilAccepted(
  agent: Agent,
  {
    intent,
    accept,
    device,
    maxTurns,
  }: { intent: string; accept: string; device?: string; maxTurns?: number },
  { signal, listener }: { signal: AbortSignal; listener: Listener },
): Promise<RunRecord> {
  const view = goalView();
  const devices = await goalDevices({ device }, undefined);
  return pursueGoal(
    agent,
    { intent, accept, devices, budget: { maxTurns } },
    {
      signal,
      listener(event, runId) {
        listener(event, runId);
        if (GOAL_EVENTS.has(event.type)) view(event, runId);
      },
    },
  );
}
