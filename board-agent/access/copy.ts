// The board's end of `moss device cp`, with the rights of the user who logged in.
import type { Socket } from 'node:net';
import { homedir } from 'node:os';
import { CopyChannel, outOfOrder } from '../../shared/copy/channel.ts';
import { receiveCopy } from '../../shared/copy/receive.ts';
import { sendCopy } from '../../shared/copy/send.ts';

function locate(path: string): string {
  // Not join(), which would resolve `link/..` by its spelling.
  return path.startsWith('/') ? path : `${homedir()}/${path.replace(/^~(\/+|$)/, '')}`;
}

export async function serveCopy(socket: Socket): Promise<void> {
  const channel = new CopyChannel(socket);
  try {
    const { request } = await channel.receive();
    if (!request) throw outOfOrder('no request');
    await (request.toBoard ? receiveCopy : sendCopy)(channel, request, { isBoard: true, locate });
  } catch (error) {
    channel.fail(error);
  }
}
