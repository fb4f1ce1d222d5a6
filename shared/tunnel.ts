// `moss device forward`: HTTP/2 on one raw channel, with a CONNECT stream for each TCP connection. Where sshd
// forwards nothing, a channel for each would cost the board a process, and sshd allows only ten.
import { constants, type Http2Session, type Http2Stream } from 'node:http2';
import type { Socket } from 'node:net';

export const TUNNEL_CHANNEL = 'forward';

/** Enough for a fast link, and so little that a camera's picture stays fresh on a slow one. */
const WINDOW_BYTES = 256 * 1024;
const PULSE_MS = 5000;
const MOST_MISSED_PULSES = 4;

export const MOST_CONNECTIONS = 512;

export const TUNNEL_OPTIONS = {
  settings: { initialWindowSize: WINDOW_BYTES, maxConcurrentStreams: MOST_CONNECTIONS },
  // In megabytes: a full window for each connection.
  maxSessionMemory: 256,
};

/** Opens the session's window, and ends the session once the other side answers no ping. */
export function tend(session: Http2Session): void {
  let missed = 0;
  const pulse = setInterval(() => {
    if (session.destroyed || ++missed > MOST_MISSED_PULSES) session.destroy();
    else session.ping((error) => error ?? (missed = 0));
  }, PULSE_MS).unref();
  session.on('error', () => session.destroy()).once('close', () => clearInterval(pulse));
  session.once('remoteSettings', () => session.destroyed || session.setLocalWindowSize(2 * WINDOW_BYTES));
}

/** Each direction ends by itself. A break on one side is a reset on the other, so that no cut reply looks whole. */
export function splice(socket: Socket, stream: Http2Stream): void {
  const isBroken = (): boolean =>
    stream.aborted || (stream.rstCode ?? constants.NGHTTP2_NO_ERROR) !== constants.NGHTTP2_NO_ERROR;
  const reset = (): void => {
    if (!socket.destroyed) socket.resetAndDestroy();
  };
  stream.on('error', reset).once('close', () => isBroken() && reset());
  stream.once('end', () => (isBroken() ? reset() : socket.end()));
  socket.on('error', () => socket.destroy());
  socket.once('close', () => {
    if (!socket.readableEnded || !socket.writableFinished) stream.destroy(new Error('The connection broke.'));
  });
  socket.pipe(stream).pipe(socket, { end: false });
}
