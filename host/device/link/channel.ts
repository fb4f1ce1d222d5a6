// grpc-js dials only addresses, so each stream to an agent is offered to it through a private socket that
// takes one connection and is then removed.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Duplex } from 'node:stream';
import { Client, credentials, type ChannelOptions } from '@grpc/grpc-js';
import { LONGEST_TIMER_MS } from '../../../shared/duration.ts';

/** A link that has answered no ping for this long is given up. */
export const SILENCE_MS = 20_000;

function optionsFor(silenceMs: number): ChannelOptions {
  return {
    'grpc.keepalive_time_ms': silenceMs / 4,
    'grpc.keepalive_timeout_ms': (silenceMs * 3) / 4,
    // The default of 64 KiB allows 3 MiB/s at a 10 ms round trip.
    'grpc-node.flow_control_window': 4 * 2 ** 20,
    // An idle channel would drop its connection, and this one cannot make another.
    'grpc.client_idle_timeout_ms': LONGEST_TIMER_MS,
    'grpc.default_authority': 'agent',
    'grpc.enable_channelz': 0,
    'grpc.enable_http_proxy': 0,
    'grpc.enable_retries': 0,
  };
}

function privateAddress(): { path: string; remove: () => void } {
  if (process.platform === 'win32') return { path: `\\\\.\\pipe\\moss-${randomUUID()}`, remove() {} };
  // A socket's path is cut at about 100 bytes.
  const folder = mkdtempSync(join(Buffer.byteLength(tmpdir()) < 80 ? tmpdir() : '/tmp', 'moss-'));
  return { path: join(folder, 's'), remove: () => rmSync(folder, { recursive: true, force: true }) };
}

/** A gRPC client that speaks over this stream, and is of no more use once the stream is destroyed. */
export async function clientOver(stream: Duplex, silenceMs: number): Promise<Client> {
  const { path, remove } = privateAddress();
  const server = createServer();
  const withdraw = (): void => {
    server.close();
    remove();
  };
  stream.once('close', withdraw);
  server.once('connection', (socket) => {
    withdraw();
    socket.on('error', () => socket.destroy());
    socket.once('close', () => stream.destroy());
    stream.once('close', () => socket.destroy());
    socket.pipe(stream).pipe(socket);
  });
  await once(server.listen(path), 'listening');
  const client = new Client(`unix:${path}`, credentials.createInsecure(), optionsFor(silenceMs));
  client.getChannel().getConnectivityState(true);
  return client;
}
