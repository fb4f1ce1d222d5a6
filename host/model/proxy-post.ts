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
