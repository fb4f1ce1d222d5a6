// `device fleet metrics`: each scrape asks the boards anew, over links that stay open.
import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import { Exit, messageOf, MossError } from '../../../shared/error.ts';
import { FleetWatch, type WatchOptions } from '../../device/fleet/watch.ts';
import { listDevices } from '../../device/registry/registry.ts';
import { type Selector, selectDevices } from '../../device/registry/select.ts';
import { metricsText } from './metrics-text.ts';

export const DEFAULT_PORT = 9464;
/** Inside the 10 s that Prometheus allows a scrape. */
export const READING_TIMEOUT_MS = 5000;

export interface Address {
  host: string;
  port: number;
}

/** `PORT`, `:PORT`, `HOST:PORT` or `[IPv6]:PORT`. With no host it is loopback. */
export function parseAddress(text: string): Address {
  const [, bracketed, plain, port] = /^(?:(?:\[([^\]]+)\]|([^:\s]*)):)?(\d{1,5})$/.exec(text.trim()) ?? [];
  if (port !== undefined && Number(port) <= 65_535)
    return { host: bracketed || plain || '127.0.0.1', port: Number(port) };
  throw new MossError(Exit.usage, `"${text}" is not an address to listen on.`, {
    next: `Write PORT or HOST:PORT, as in --listen ${DEFAULT_PORT}.`,
  });
}

/** Scrapes that overlap share one reading, so that no number of them can load the boards. */
function scraper(ids: string[], watch: FleetWatch): () => Promise<string> {
  const labels = new Map(listDevices().map((device) => [device.id, device.labels]));
  let running: Promise<string> | undefined;
  return () =>
    (running ??= watch
      .read()
      .then((vitals) =>
        metricsText(ids.map((id) => ({ id, labels: labels.get(id) ?? {}, vitals: vitals.get(id) }))),
      )
      .finally(() => (running = undefined)));
}

/** One scrape, as text. */
export async function readMetrics(boards: Selector, options: WatchOptions): Promise<string> {
  const ids = await selectDevices(boards, { fallback: 'all' });
  const watch = new FleetWatch(ids, options);
  try {
    await watch.connect();
    const text = await scraper(ids, watch)();
    options.signal?.throwIfAborted();
    return text;
  } finally {
    await watch.close();
  }
}

async function listen(
  server: Server,
  { host, port }: Address,
): Promise<{ url: string; isLoopback: boolean }> {
  await once(server.listen(port, host), 'listening').catch((error: unknown) => {
    throw new MossError(Exit.usage, `Cannot listen on ${host}:${port}: ${messageOf(error)}`, {
      next: 'Give another address to --listen.',
    });
  });
  const bound = server.address();
  if (bound === null || typeof bound === 'string') throw new Error('The server has no port.');
  const shown = bound.family === 'IPv6' ? `[${bound.address}]` : bound.address;
  return { url: `http://${shown}:${bound.port}/metrics`, isLoopback: /^(127\.|::1$)/.test(bound.address) };
}

/** Serves /metrics until the signal aborts. `onReady` is told once each board has been tried. */
export async function serveMetrics(
  boards: Selector,
  address: Address,
  options: WatchOptions & { signal: AbortSignal; onReady: (url: string, isLoopback: boolean) => void },
): Promise<void> {
  const ids = await selectDevices(boards, { fallback: 'all' });
  const { signal, timeoutMs = READING_TIMEOUT_MS } = options;
  const watch = new FleetWatch(ids, { ...options, timeoutMs });
  const scrape = scraper(ids, watch);
  const server = createServer(({ method, url = '' }, response) => {
    const reply = (status: number, text: string): void =>
      void response
        .writeHead(status, { 'content-type': 'text/plain; version=0.0.4; charset=utf-8' })
        .end(text);
    if (url.split('?')[0] !== '/metrics') return reply(404, 'The figures are at /metrics.\n');
    if (method !== 'GET' && method !== 'HEAD') return reply(405, 'Use GET.\n');
    scrape().then(
      (text) => reply(200, text),
      (error: unknown) => reply(500, `${messageOf(error)}\n`),
    );
  });
  try {
    const { url, isLoopback } = await listen(server, address);
    await watch.connect();
    if (signal.aborted) return;
    options.onReady(url, isLoopback);
    await once(signal, 'abort');
  } finally {
    server.close().closeAllConnections();
    await watch.close();
  }
}
