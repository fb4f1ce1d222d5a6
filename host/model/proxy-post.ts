// Loaded only behind a proxy, because undici takes a while to load.
import { type Dispatcher, EnvHttpProxyAgent, fetch } from 'undici';
import { Exit, messageOf, MossError } from '../../shared/error.ts';
import type { Post } from './exchange.ts';

/** The watchdog of an exchange is the only time-out. */
const PATIENCE = { headersTimeout: 0, bodyTimeout: 0 };

function proxyAgent(proxy: string): Dispatcher {
  try {
    return new EnvHttpProxyAgent({ ...PATIENCE, httpProxy: proxy, httpsProxy: proxy });
  } catch (error) {
    throw new MossError(Exit.config, `The proxy variable is not valid: ${messageOf(error)}`, {
      next: 'Set HTTPS_PROXY to an address such as http://127.0.0.1:7890, or unset it.',
    });
  }
}

export function proxyPost(proxy: string): Post {
  const dispatcher = proxyAgent(proxy);
  return async (url, init) => {
    const { body, status, headers } = await fetch(url, { ...init, dispatcher });
    return new Response(body, { status, headers: [...headers] });
  };
}

const agents = new Map<string, Dispatcher>();

/** Any request that Node's own fetch would take. The body is sent whole. */
export async function proxyFetch(
  proxy: string,
  url: string | URL,
  init: RequestInit = {},
): Promise<Response> {
  const dispatcher = agents.get(proxy) ?? proxyAgent(proxy);
  agents.set(proxy, dispatcher);
  const request = new Request(url, init);
  const { body, status, statusText, headers } = await fetch(url, {
    method: request.method,
    headers: [...request.headers],
    body: request.body && (await request.arrayBuffer()),
    redirect: request.redirect,
    signal: init.signal,
    dispatcher,
  });
  return new Response(body, { status, statusText, headers: [...headers] });
}
