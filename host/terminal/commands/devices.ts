import { refuse } from '../../../shared/error.ts';
import { LOCAL } from '../../device/registry/device.ts';
import { listDevices } from '../../device/registry/registry.ts';
import { selectDevices } from '../../device/registry/select.ts';
import { formatAddress } from '../../device/ssh/address.ts';
import { attendCommand } from '../cli.ts';
import { splitWords, type SlashCommand } from '../command.ts';
import type { Session } from '../session.ts';
import { renewChats } from '../talk.ts';
import { definitions, paragraph, stack } from '../views/layout.ts';

const registeredIds = (): string[] => listDevices().map(({ id }) => id);

/** The board that is meant where none is named: the only one, if there is just one. */
export function onlyDevice(): string | undefined {
  const ids = registeredIds();
  return ids.length === 1 ? ids[0] : undefined;
}

function list(session: Session): void {
  const row = (id: string, what: string): [string, string] => [
    id,
    id === session.device ? `${what} (in use)` : what,
  ];
  const boards = listDevices().map((device) =>
    row(device.id, `${device.kind} board at ${formatAddress(device)}`),
  );
  const hint =
    boards.length === 0 ? '/devices add ID USER@HOST registers a board.' : '/devices use ID chooses one.';
  session.show(stack(definitions([...boards, row(LOCAL, 'this machine')]), paragraph(hint, 'dim')));
}

export const devices: SlashCommand = {
  name: 'devices',
  aliases: ['device'],
  usage: '[use ID | add ID HOST | test ID | top ID | …]',
  summary: 'List boards, choose one, or manage them',
  async run(session, text, signal) {
    const words = splitWords(text);
    if (words.length === 0) return list(session);
    const state = (): string => [session.device, ...registeredIds()].join();
    const before = state();
    if (words[0] === 'use') {
      if (words.length > 2) refuse('A session uses one board.', '/devices use ID');
      [session.device] = await selectDevices({ device: words[1] });
      session.say(`The model, goals and checks now use ${session.device}, unless they name a board.`);
    } else {
      await attendCommand(session, ['device', ...words], signal);
      if (![...registeredIds(), LOCAL].includes(session.device ?? '')) session.device = onlyDevice();
    }
    if (state() !== before) await renewChats(session);
  },
};
