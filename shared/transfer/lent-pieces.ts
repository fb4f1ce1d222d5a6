// Node allocates a buffer for each read of a socket, and collecting those took the agent as long as hashing them.
// Its `onread` option reads into one buffer instead, but a server cannot give that option to the sockets that it accepts.
// So it is set here as Node's constructor would set it. A Node that keeps it elsewhere is only slower.
import type { Readable } from 'node:stream';

const PIECE_BYTES = 256 * 1024;

/** All sockets share it. */
let buffer: Buffer | undefined;

function setOnRead(stream: Readable, take: (piece: Buffer) => void): void {
  const handle: unknown = Reflect.get(stream, '_handle');
  const [bufferKey, callbackKey] = ['kBuffer', 'kBufferCb'].map((name) =>
    Object.getOwnPropertySymbols(stream).find(({ description }) => description === name),
  );
  if (!bufferKey || !callbackKey || !(handle instanceof Object && 'useUserBuffer' in handle)) return;
  if (typeof handle.useUserBuffer !== 'function') return;
  const into = (buffer ??= Buffer.allocUnsafe(PIECE_BYTES));
  handle.useUserBuffer(into);
  Object.assign(stream, {
    [bufferKey]: into,
    [callbackKey]: (length: number): void => take(into.subarray(0, length)),
  });
}

/** As listening for `data`, except that a piece is only lent: `take` must copy what it keeps. */
export function onLentPieces(stream: Readable, take: (piece: Buffer) => void): void {
  stream.on('data', take);
  // What has been read already goes first, by way of that event.
  while (stream.readableLength > 0 && stream.read() !== null);
  setOnRead(stream, take);
  stream.resume();
}
