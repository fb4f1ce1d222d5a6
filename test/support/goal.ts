import { call, type Step } from './model.ts';
import { chatUser } from './chat.ts';

export const write = (path, content) => call('write_file', { path, content });
export const shell = (command) => call('exec', { command });

/** A user of `moss goal`, whose model claims success once its steps run out. */
export async function goalUser(steps: Step[], files = {}) {
  const user = await chatUser(steps, files, { otherwise: 'It is done.' });
  return {
    ...user,
    goal: (...flags) => user.json(['goal', 'Make it so.', ...flags]),
    /** All that the model has been sent. */
    sent: () => JSON.stringify(user.model.requests),
    lastTold: () => user.model.requests.at(-1).messages.findLast(({ role }) => role === 'user').content,
  };
}
