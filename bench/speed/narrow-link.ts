// A board's Wi-Fi, as a relay on loopback: 40 Mbit/s each way, and a round trip of 10 ms.
import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { listen } from '../../test/support/sshd.ts';

const BYTES_PER_MS = 40e6 / 8 / 1000;
const ONE_WAY_MS = 5;
/** What an access point queues before the sender has to wait. */
const QUEUE_MS = 50;
const PACKET_BYTES = 16 * 1024;

export interface NarrowLink {
  port: number;
  /** Both ways together, with all that SSH adds. */
  carriedBytes: number;
  close(): Promise<unknown>;
}

export async function narrowLink(target: number): Promise<NarrowLink> {
  function forward(from: Socket, to: Socket): void {
    const queue: { dueMs: number; packet: Buffer | undefined }[] = [];
    let freeAtMs = 0;
    function deliver(): void {
      while (queue[0] && queue[0].dueMs <= performance.now()) {
        const packet = queue.shift()?.packet;
        if (packet) to.write(packet);
        else to.end();
      }
      if (freeAtMs - performance.now() < QUEUE_MS) from.resume();
      if (queue[0]) setTimeout(deliver, queue[0].dueMs - performance.now());
    }
    function send(packet?: Buffer): void {
      link.carriedBytes += packet?.length ?? 0;
      freeAtMs = Math.max(freeAtMs, performance.now()) + (packet?.length ?? 0) / BYTES_PER_MS;
      if (freeAtMs - performance.now() >= QUEUE_MS) from.pause();
      if (queue.push({ dueMs: freeAtMs + ONE_WAY_MS, packet }) === 1) deliver();
    }
    from.on('data', (piece: Buffer) => {
      for (let at = 0; at < piece.length; at += PACKET_BYTES) send(piece.subarray(at, at + PACKET_BYTES));
    });
    from.on('end', send).on('error', () => to.destroy());
  }
  const options = { noDelay: true, allowHalfOpen: true };
  const sockets = new Set<Socket>();
  const server = createServer(options, (near) => {
    const far = connect({ host: '127.0.0.1', port: target, ...options });
    sockets.add(near).add(far);
    forward(near, far);
    forward(far, near);
  });
  const link: NarrowLink = {
    port: await listen(server),
    carriedBytes: 0,
    close() {
      for (const socket of sockets) socket.destroy();
      return once(server.close(), 'close');
    },
  };
  return link;
}
