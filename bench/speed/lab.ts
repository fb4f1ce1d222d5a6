// One real sshd, which moss and its peers all log in to with the same key.
import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { MOSS, newUser } from '../../test/support/moss.ts';
import { scratch } from '../../test/support/scratch.ts';
import { listen, startSshd, USER } from '../../test/support/sshd.ts';
import type { Place } from './timing.ts';

export const moss = (...args: string[]): string[] => [process.execPath, MOSS, ...args];

export interface Lab {
  board: Awaited<ReturnType<typeof startSshd>>;
  /** For `ssh -F`. Every host name leads to the board. */
  sshConfig: string;
  /** A new user, for whom the board is the device `board`. */
  visitor: (port?: number) => Place;
}

export async function openLab(): Promise<Lab> {
  const board = await startSshd({ config: ['Subsystem sftp internal-sftp'] });
  const files = scratch({ known_hosts: `lab ${board.hostKey.public}\n` });
  const settings = {
    HostName: '127.0.0.1',
    Port: board.directPort,
    User: USER,
    IdentityFile: board.key.path,
    HostKeyAlias: 'lab',
    UserKnownHostsFile: join(files, 'known_hosts'),
    BatchMode: 'yes',
  };
  const config = Object.entries(settings).map(([name, value]) => `${name} ${value}\n`);
  return {
    board,
    sshConfig: join(scratch({ config: config.join('') }), 'config'),
    visitor(port = board.directPort) {
      const user = newUser();
      board.addTo(user, 'board', { port });
      return user;
    },
  };
}

/** A port that leads to `target`, with each piece held for `delayMs()` each way, and kept in order. */
export async function slowLink(
  target: number,
  delayMs: () => number,
): Promise<{ port: number; close(): Promise<unknown> }> {
  function forward(from: Socket, to: Socket): void {
    const held: { dueMs: number; piece: Buffer | undefined }[] = [];
    function release(): void {
      while (held[0] && held[0].dueMs <= performance.now()) {
        const piece = held.shift()?.piece;
        if (piece) to.write(piece);
        else to.end();
      }
      if (held[0]) setTimeout(release, held[0].dueMs - performance.now());
    }
    function hold(piece?: Buffer): void {
      if (held.push({ dueMs: performance.now() + delayMs(), piece }) === 1) release();
    }
    from.on('data', hold).on('end', hold);
    from.on('error', () => to.destroy());
  }
  const options = { noDelay: true, allowHalfOpen: true };
  const sockets: Socket[] = [];
  const server = createServer(options, (near) => {
    const far = connect({ host: '127.0.0.1', port: target, ...options });
    sockets.push(near, far);
    forward(near, far);
    forward(far, near);
  });
  function close(): Promise<unknown> {
    // A held link would keep the server open for ten minutes.
    for (const socket of sockets) socket.destroy();
    return once(server.close(), 'close');
  }
  return { port: await listen(server), close };
}
