import { refuse } from '../../../shared/error.ts';
import { chooseDevice, soleDevice } from '../../app/boards.ts';
import { listBoards } from '../../app/device/list.ts';
import { deviceIds, plain } from '../../app/settings/choices.ts';
import { attendCommand } from '../cli.ts';
import type { Session, SlashCommand } from '../session.ts';
import { splitWords } from '../typed.ts';
import { definitions, paragraph, stack } from '../views/layout.ts';

const registeredIds = (): string[] => listBoards().map(({ device }) => device.id);

function list(session: Session): void {
  const row = (id: string, what: string): [string, string] => [
    id,
    id === session.device ? `${what} (in use)` : what,
  ];
  const boards = listBoards().map(({ device, address }) =>
    row(device.id, `${device.kind} board at ${address}`),
  );
  const hint =
    boards.length === 0 ? '/devices add ID USER@HOST registers a board.' : '/devices use ID chooses one.';
  session.show(stack(definitions([...boards, row('local', 'this machine')]), paragraph(hint, 'dim')));
}

export const devices: SlashCommand = {
  name: 'devices',
  aliases: ['device'],
  usage: '[use ID | add ID HOST | test ID | top ID | …]',
  summary: 'List boards, choose one, or manage them',
  values: (_session, before) => (before.length === 1 && before[0] !== 'add' ? plain(deviceIds()) : []),
  async run(session, text, signal) {
    const words = splitWords(text);
    if (words.length === 0) return list(session);
    const state = (): string => [session.device, ...registeredIds()].join();
    const before = state();
    if (words[0] === 'use') {
      if (words.length > 2) refuse('A session uses one board.', '/devices use ID');
      session.device = await chooseDevice(words[1]);
      session.say(`The model, goals and checks now use ${session.device}, unless they name a board.`);
    } else {
      await attendCommand(session, ['device', ...words], signal);
      if (![...registeredIds(), 'local'].includes(session.device ?? '')) session.device = soleDevice();
    }
    if (state() !== before) await session.renewChats();
  },
};
