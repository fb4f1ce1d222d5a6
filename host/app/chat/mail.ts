// Messages from other live runs to a session's conversations, and the user's answer.
import { refuse } from '../../../shared/error.ts';
import { postMail, waitingMail, type Mail } from '../../goal/mailbox.ts';
import { listPeers } from '../../lanes/live-runs.ts';
import type { ChatSession } from './session.ts';

export interface PeerMail extends Mail {
  /** The runs that sent it and got it. */
  peerId: string;
  runId: string;
}

/** What the model has not been given yet. Looking takes nothing from it. */
export function peerMail({ conversations }: ChatSession): PeerMail[] {
  return conversations.flatMap(({ run }) =>
    waitingMail(run).flatMap((mail) => {
      const [, peerId] = /^(?:the user of )?run (\S+), in /.exec(mail.from) ?? [];
      return peerId === undefined ? [] : { ...mail, peerId, runId: run.id };
    }),
  );
}

/** The user typed it, which is the confirmation that a message to another project needs. */
export function answerPeer(
  { workspace, notes }: ChatSession,
  { peerId, runId }: PeerMail,
  text: string,
): void {
  const peer = listPeers().find(({ id }) => id === peerId);
  if (!peer) refuse(`Run ${peerId} has ended, so nothing was sent.`, 'moss peers');
  postMail(
    peerId,
    `the user of run ${runId}, in ${peer.workspace === workspace ? 'this' : 'another'} project`,
    text,
  );
  notes.push(`The user answered run ${peerId}: ${text}`);
}
