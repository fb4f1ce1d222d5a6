import { listDevices } from '../../device/registry.ts';
import { selectDevices } from '../../device/select.ts';
import { formatAddress } from '../../device/ssh/address.ts';
import { attendCommand } from '../cli.ts';
import { splitWords, type SlashCommand } from '../command.ts';
import type { Session } from '../session.ts';
import { definitions } from '../views/layout.ts';

function list(session: Session): void {
  const rows = [
    ...listDevices().map(
      (device) => [device.id, `${device.kind} board at ${formatAddress(device)}`] as const,
    ),
    ['local', 'this machine'] as const,
  ];
  session.show(
    definitions(rows.map(([id, what]) => [id, id === session.device ? `${what} (in use)` : what])),
  );
  session.next = rows.length === 1 ? '/devices add ID USER@HOST' : '/devices use ID, or /devices test ID';
}

export const devices: SlashCommand = {
  name: 'devices',
  aliases: ['device'],
  usage: '[use ID | add ID HOST | test ID | top ID | …]',
  summary: 'List boards, choose one, or manage them',
  async run(session, text, signal) {
    const words = splitWords(text);
    if (words.length === 0) return list(session);
    if (words[0] === 'use') {
      [session.device] = await selectDevices({ device: words[1] });
      session.say(`Goals and checks now run on ${session.device}, unless they name a board.`);
    } else {
      await attendCommand(session, ['device', ...words], signal);
      const ids = listDevices().map(({ id }) => id);
      if (![...ids, 'local'].includes(session.device ?? ''))
        session.device = ids.length === 1 ? ids[0] : undefined;
    }
  },
};
