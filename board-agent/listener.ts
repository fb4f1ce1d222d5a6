// The agent's one socket. A connection is gRPC, unless its first line asks for a raw channel.
import { createServer, type Server, type Socket } from 'node:net';
import { Server as GrpcServer, ServerCredentials } from '@grpc/grpc-js';
import { RAW_PREFIX } from '../shared/wire.ts';
import type { Context, Route } from './routes.ts';

const LONGEST_FIRST_LINE = 200;

/** Leaves every byte unread. HTTP/2 begins with a line of text too. */
function onFirstLine(socket: Socket, use: (line: string) => void): void {
  let head = Buffer.alloc(0);
  const hangUp = (): void => void socket.destroy();
  const look = (): void => {
    const chunk: Buffer | null = socket.read();
    if (chunk) head = Buffer.concat([head, chunk]);
    const end = head.indexOf('\n');
    if (end < 0) return head.length > LONGEST_FIRST_LINE ? hangUp() : undefined;
    socket.off('readable', look).off('end', hangUp).unshift(head);
    use(head.toString('latin1', 0, end + 1));
  };
  socket.on('readable', look).on('end', hangUp);
}

export function createListener(routes: Route[], { log, stayAwake }: Context): Server {
  const grpc = new GrpcServer({
    // A host that vanished must not hold the measurement lock, or keep the agent awake, for ever.
    'grpc.keepalive_time_ms': 10_000,
    'grpc.keepalive_timeout_ms': 20_000,
    'grpc.enable_channelz': 0,
  });
  for (const route of routes) if (route.kind === 'grpc') route.register(grpc, log);
  const injector = grpc.createConnectionInjector(ServerCredentials.createInsecure());

  return createServer({ allowHalfOpen: true }, (socket) => {
    socket.on('error', () => socket.destroy()).once('close', stayAwake());
    onFirstLine(socket, (line) => {
      const route = routes.find((each) => each.kind === 'raw' && line === `${RAW_PREFIX}${each.name}\n`);
      if (route?.kind !== 'raw') {
        socket.allowHalfOpen = false;
        return injector.injectConnection(socket);
      }
      socket.read(line.length);
      void route
        .handle(socket)
        .catch((error: unknown) => log.warn({ err: error, channel: route.name }, 'raw channel failed'))
        .finally(() => socket.resume().end());
    });
  });
}
