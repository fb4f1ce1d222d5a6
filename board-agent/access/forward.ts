// The board's end of `moss device forward`. It connects only to the board's own loopback.
import { once } from 'node:events';
import { createServer, type ServerHttp2Stream } from 'node:http2';
import { connect, type Socket } from 'node:net';
import { splice, tend, TUNNEL_OPTIONS } from '../../shared/tunnel.ts';

async function dial(host: string, port: number): Promise<Socket> {
  const socket = connect({ host, port, allowHalfOpen: true, noDelay: true });
  await once(socket, 'connect');
  return socket;
}

async function answer(stream: ServerHttp2Stream, port: number): Promise<void> {
  stream.on('error', () => {});
  // A server that listens on `localhost` may have taken either address.
  const socket = await dial('127.0.0.1', port)
    .catch(() => dial('::1', port))
    .catch(() => undefined);
  if (stream.destroyed || stream.closed) return void socket?.destroy();
  stream.respond({ ':status': socket ? 200 : 502 }, { endStream: !socket });
  if (socket) splice(socket, stream);
}

export function serveForward(socket: Socket): Promise<void> {
  socket.allowHalfOpen = false;
  return new Promise((resolve) => {
    socket.once('close', () => resolve());
    createServer(TUNNEL_OPTIONS)
      .on('session', tend)
      .on(
        'stream',
        (stream, headers) => void answer(stream, Number(headers[':authority']?.split(':').at(-1))),
      )
      .emit('connection', socket);
  });
}
