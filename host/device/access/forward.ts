// Ports on this machine's loopback that lead to ports on a board's. They stay open while the link comes and goes.
import { EventEmitter, once } from 'node:events';
import { type ClientHttp2Session, connect } from 'node:http2';
import { createServer, type Server, type Socket } from 'node:net';
import { hasCode, messageOf, refuse } from '../../../shared/error.ts';
import { MOST_CONNECTIONS, splice, tend, TUNNEL_CHANNEL, TUNNEL_OPTIONS } from '../../../shared/tunnel.ts';
import { redialling, type RedialOptions } from '../jobs/redial.ts';
import type { Board } from '../link/board.ts';
import { LinkError } from '../link/transport.ts';

export interface PortPair {
  /** 0 asks for any that is free. */
  local: number;
  remote: number;
}

export interface ForwardOptions extends Pick<RedialOptions, 'signal' | 'onLink'> {
  /** Called once, when the ports lead to the board. */
  onReady: (pairs: PortPair[]) => void;
  /** Nothing listens on this port of the board. Not repeated until something has. */
  onRefused: (remote: number) => void;
}

/** `8080` or `9000:8080`. */
export function parsePortPair(text: string): PortPair {
  const [, local, remote] = /^(?:(\d{1,5}):)?(\d{1,5})$/.exec(text.trim()) ?? [];
  const pair = { local: Number(local ?? remote), remote: Number(remote) };
  if (pair.remote >= 1 && Math.max(pair.local, pair.remote) <= 65_535) return pair;
  refuse(
    `"${text}" is not a port to forward.`,
    'Write PORT or LOCAL:PORT, as in 8000 or 9000:8000. Both ends are on loopback.',
  );
}

export class Forwarder {
  readonly #board: Board;
  readonly #options: ForwardOptions;
  readonly #servers: Server[] = [];
  readonly #sockets = new Set<Socket>();
  readonly #refused = new Set<number>();
  readonly #links = new EventEmitter().setMaxListeners(0);
  #session: ClientHttp2Session | undefined;

  constructor(board: Board, options: ForwardOptions) {
    this.#board = board;
    this.#options = options;
  }

  /** Rejects with the signal's reason, or when dialling again cannot help. */
  async run(wanted: PortPair[]): Promise<never> {
    try {
      const pairs: PortPair[] = [];
      for (const pair of wanted) pairs.push(await this.#listen(pair));
      this.#links.once('up', () => this.#options.onReady(pairs));
      return await redialling((reached) => this.#hold(reached), { ...this.#options, patienceMs: Infinity });
    } finally {
      for (const server of this.#servers) server.close();
      for (const socket of this.#sockets) socket.destroy();
    }
  }

  async #listen({ local, remote }: PortPair): Promise<PortPair> {
    let port = local;
    // A browser tries `localhost` at either address, so another program must not have the other one.
    for (const host of ['127.0.0.1', '::1']) {
      const server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) =>
        this.#accept(socket, remote),
      );
      server.maxConnections = MOST_CONNECTIONS;
      try {
        await once(server.listen(port, host), 'listening');
      } catch (error) {
        if (host === '::1' && !hasCode(error, 'EADDRINUSE')) continue;
        const why = hasCode(error, 'EADDRINUSE')
          ? 'it is in use'
          : hasCode(error, 'EACCES')
            ? 'that needs root'
            : messageOf(error);
        refuse(
          `Cannot listen on port ${port} of this machine: ${why}.`,
          `Take any free port: moss device forward ${this.#board.id} 0:${remote}`,
        );
      }
      this.#servers.push(server.on('error', () => {}));
      const address = server.address();
      if (typeof address === 'object' && address) port = address.port;
    }
    return { local: port, remote };
  }

  async #hold(reached: () => void): Promise<never> {
    const { signal } = this.#options;
    const stream = await this.#board.raw(TUNNEL_CHANNEL, { signal });
    const session = connect('http://board', { ...TUNNEL_OPTIONS, createConnection: () => stream });
    const stop = (): void => void stream.destroy();
    signal?.addEventListener('abort', stop);
    stream.once('end', stop).once('close', () => session.destroy(new Error('The link was lost.')));
    tend(session);
    session.once('remoteSettings', () => {
      this.#session = session;
      reached();
      this.#links.emit('up');
    });
    if (signal?.aborted) stop();
    await new Promise((resolve) => session.once('error', resolve).once('close', resolve));
    signal?.removeEventListener('abort', stop);
    stop();
    signal?.throwIfAborted();
    throw new LinkError(`The link to ${this.#board.id} was lost.`);
  }

  /** A connection that comes while the link is down waits for it. */
  #accept(socket: Socket, remote: number): void {
    const join = (): void => this.#join(socket, remote);
    this.#sockets.add(socket);
    socket.on('error', () => socket.destroy());
    socket.once('close', () => {
      this.#sockets.delete(socket);
      this.#links.off('up', join);
    });
    if (this.#session?.destroyed === false && !this.#session.closed) join();
    else this.#links.once('up', join);
  }

  #join(socket: Socket, remote: number): void {
    const stream = this.#session?.request({ ':method': 'CONNECT', ':authority': `localhost:${remote}` });
    if (!stream) return;
    stream.once('response', (headers) => {
      if (headers[':status'] === 200) return void this.#refused.delete(remote);
      if (!this.#refused.has(remote)) this.#options.onRefused(remote);
      this.#refused.add(remote);
      if (!socket.destroyed) socket.resetAndDestroy();
    });
    splice(socket, stream);
  }
}
