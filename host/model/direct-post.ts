// Node's own fetch takes longer to start than the rest of moss, and gives up on silence after five minutes.
import type { ClientRequest, IncomingMessage } from 'node:http';
import { Readable } from 'node:stream';
import type { Post } from './exchange.ts';

const CONNECT_MS = 10_000;
const CLOSED = new Set<string | undefined>(['ECONNRESET', 'EPIPE']);
const WITHOUT_BODY = new Set([204, 205, 304]);

/** Once connected, the watchdog of an exchange is the only time-out. */
function limitConnecting(request: ClientRequest): void {
  request.on('socket', (socket) => {
    if (!socket.connecting) return;
    const error = Object.assign(new Error('the connection timed out.'), { code: 'CONNECT_TIMEOUT' });
    const timer = setTimeout(() => request.destroy(error), CONNECT_MS);
    for (const event of ['connect', 'close']) socket.once(event, () => clearTimeout(timer));
  });
}

export async function directPost(baseUrl: string): Promise<Post> {
  const { request } = await (baseUrl.startsWith('https:') ? import('node:https') : import('node:http'));
  const ask = (...[url, init]: Parameters<Post>): Promise<IncomingMessage> =>
    new Promise((resolve, reject) => {
      const { method, headers, body, signal } = init;
      let isAnswered = false;
      const outgoing = request(url, { method, headers, signal }, (incoming) => {
        isAnswered = true;
        resolve(incoming);
      });
      outgoing.on('error', (error: NodeJS.ErrnoException) => {
        // A server may close a kept connection just as it is used again. llama.cpp does so after each stream.
        const wasStale = !isAnswered && outgoing.reusedSocket && CLOSED.has(error.code);
        if (wasStale) resolve(ask(url, init));
        else reject(error);
      });
      limitConnecting(outgoing);
      outgoing.end(body);
    });
  return async (url, init) => {
    const incoming = await ask(url, init);
    const { statusCode: status = 0, headersDistinct } = incoming;
    return new Response(WITHOUT_BODY.has(status) ? null : Readable.toWeb(incoming), {
      status,
      headers: Object.entries(headersDistinct).map(([name, values = []]) => [name, values.join(', ')]),
    });
  };
}
