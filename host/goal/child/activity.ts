// Tells whoever watches a run what its child is doing.
import { cutMasked } from '../../../shared/secrets.ts';
import type { Listener } from '../../ledger/events.ts';
import type { Run } from '../../ledger/run.ts';

const LONGEST = 200;
const DOING: Partial<Record<Parameters<Listener>[0]['type'], string>> = {
  run_started: 'starting',
  run_resumed: 'starting',
  user_message: 'waiting for the model',
  tool_finished: 'waiting for the model',
  reasoning_delta: 'thinking',
  text_delta: 'writing',
  approval_requested: 'waiting for approval',
  question_asked: 'waiting for an answer',
  run_ended: '',
};

function doingAfter(event: Parameters<Listener>[0], workspace: string): string | undefined {
  if (event.type === 'progress') return event.text;
  if (event.type === 'measuring') return `measuring on ${event.device}`;
  if (event.type === 'phase' && event.phase === 'verifying') return event.phase;
  if (event.type === 'tool_started') return event.actions[0]?.replace(`${workspace}/`, '') ?? event.name;
  return DOING[event.type];
}

/** A listener for the child's run. `workspace` is the folder that the child works in. */
export function relayActivity(
  parent: Run,
  child: { childId: string; name: string },
  workspace: string,
): Listener {
  let doing = '';
  return (event, runId) => {
    if (runId !== child.childId) return;
    if (event.type === 'child_activity')
      return parent.announce({ ...event, name: `${child.name}/${event.name}` });
    if (event.type === 'output')
      return parent.announce({ type: 'child_activity', ...child, doing, printed: event.lines.at(-1) });
    const now = cutMasked(doingAfter(event, workspace) ?? doing, LONGEST);
    if (now !== doing) parent.announce({ type: 'child_activity', ...child, doing: (doing = now) });
  };
}
