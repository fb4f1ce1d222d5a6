import { refuse } from '../../../shared/error.ts';
import { answerPeer } from '../../app/chat/mail.ts';
import type { SlashCommand } from '../session.ts';
import { talk } from '../talk.ts';

export const reply: SlashCommand = {
  name: 'reply',
  usage: '[TEXT]',
  summary: "Answer another run's message, or let the model",
  async run(session, text, signal) {
    const mail = session.background.lastMail ?? refuse('No other run has written to this one.', 'moss peers');
    if (text === '')
      return talk(session, `Answer the message from run ${mail.peerId}, with team_message.`, signal);
    answerPeer(session, mail, text);
    session.say(`Sent to run ${mail.peerId}.`, 'dim');
  },
};
