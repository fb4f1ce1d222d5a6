import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { PassThrough } from 'node:stream';
import { expect } from 'chai';
import { onLentPieces } from '../../shared/transfer/lent-pieces.ts';
import { listen } from '../support/sshd.ts';

describe('lent pieces', () => {
  const sent = randomBytes(2_000_000);

  /** Begins when the stream has read ahead, and pauses it after each piece. */
  async function readAll(stream) {
    await once(stream, 'readable');
    const copies: Buffer[] = [];
    const memories: ArrayBufferLike[] = [];
    const ended = once(stream, 'end');
    onLentPieces(stream, (piece) => {
      copies.push(Buffer.from(piece));
      memories.push(piece.buffer);
      stream.pause();
      setImmediate(() => stream.resume());
    });
    await ended;
    expect(Buffer.concat(copies).equals(sent)).to.equal(true);
    return memories;
  }

  it('come in order from an accepted socket, and in one buffer', async () => {
    const server = createServer();
    connect(await listen(server), '127.0.0.1').end(sent);
    const [socket] = await once(server, 'connection');
    server.close();
    const memories = await readAll(socket);
    // If this fails, Node keeps `onread` elsewhere now, and large files travel more slowly.
    expect(memories.at(-1) === memories.at(-2)).to.equal(true);
  });

  it('come in order from any other stream', async () => {
    const stream = new PassThrough();
    for (let at = 0; at < sent.length; at += 50_000) stream.write(sent.subarray(at, at + 50_000));
    await readAll(stream.end());
  });
});
