// Who may write to whom. The sender's name on a message comes from here, and never from the model.
import { refuse } from '../../shared/error.ts';
import type { ToolContext } from '../conversation/tool.ts';
import { entriesOf } from '../ledger/events.ts';
import type { Run } from '../ledger/run.ts';
import { ancestorsOf } from '../goal/child/account.ts';
import { postMail, quote } from '../goal/mailbox.ts';
import { listPeers } from './live-runs.ts';
import { laneNamed, rosterOf, type Lane } from './roster.ts';

const SEND = 'Send it';

function refuseMessage(message: string): never {
  refuse(`${message} Nothing was sent.`);
}

function postToLane({ id, name, end }: Lane, from: string, text: string): void {
  if (end)
    refuseMessage(`Lane ${name} has ended ${end.state}. Its parent can give it more work with team_assign.`);
  postMail(id, from, text);
}

function postUpOrAcross(run: Run, parent: Run, to: string, text: string): void {
  const own = entriesOf(parent.entries, 'child_enrolled').find(({ childId }) => childId === run.id);
  const from = `lane ${own?.name}`;
  if (to.toLowerCase() === 'parent') return postMail(parent.id, from, text);
  const fellow = laneNamed(rosterOf(parent.entries), to);
  if (!fellow || fellow.id === run.id)
    refuseMessage(`"${to}" is none of: parent, a fellow lane, a lane of your own.`);
  return postToLane(fellow, from, text);
}

/** A message to another workspace always needs the user's approval. No mode, rule or hook can allow it. */
async function postToPeer(
  { run, askUser }: Pick<ToolContext, 'run' | 'askUser'>,
  to: string,
  text: string,
): Promise<void> {
  const peer = listPeers().find(({ id }) => id === to && id !== run.id);
  if (!peer) refuseMessage(`"${to}" is neither a lane nor another live run. team_status lists both.`);
  if (peer.workspace === run.workspace) return postMail(peer.id, `run ${run.id}, in this project`, text);
  const question = `Send this to run ${peer.id}, in another project (${peer.workspace})?\n${quote(text)}`;
  const answer = await askUser(question, ['Do not send it', SEND]);
  if (answer !== SEND) refuseMessage('A message to another project needs the user to confirm it.');
  return postMail(peer.id, `run ${run.id}, in another project`, text);
}

/** `to` is a lane of this run; for a lane also `parent` or a fellow lane; for the user's own run, a peer's id. */
export async function sendMessage(
  sender: Pick<ToolContext, 'run' | 'askUser'>,
  to: string,
  text: string,
): Promise<void> {
  const { run } = sender;
  const own = laneNamed(rosterOf(run.entries), to);
  if (own) return postToLane(own, 'your parent', text);
  const [parent] = ancestorsOf(run);
  return parent ? postUpOrAcross(run, parent, to.trim(), text) : postToPeer(sender, to.trim(), text);
}
