// Node's own fetch heeds no proxy variable, and gives up on silence after five minutes whatever it is told.
import { Exit, messageOf, MossError } from '../../shared/error.ts';
import { keepSecret } from '../../shared/secrets.ts';

export type Post = (
  url: string,
  init: { headers: Record<string, string>; body: string; signal: AbortSignal },
) => Promise<Response>;

const BUILT_IN_PATIENCE_MS = 300_000;
/** A redirect would carry the key to an address that nobody chose. */
const POST = { method: 'POST', redirect: 'manual' } as const;

function variable(name: string): string | undefined {
  return process.env[name.toLowerCase()]?.trim() || process.env[name]?.trim() || undefined;
}

export function isThisMachine(url: string): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(new URL(url).hostname);
}

/** The proxy variable's value for this address, before NO_PROXY. This machine is never behind a proxy. */
export function proxyFor(baseUrl: string): string | undefined {
  if (isThisMachine(baseUrl)) return undefined;
  const proxy =
    (baseUrl.startsWith('https:') ? variable('HTTPS_PROXY') : undefined) ??
    variable('HTTP_PROXY') ??
    variable('ALL_PROXY');
  keepSecret(/:([^:/]+)@/.exec(proxy ?? '')?.[1] ?? '');
  return proxy === undefined || proxy.includes('://') ? proxy : `http://${proxy}`;
}

/** undici is loaded only where it is needed. */
export async function postFor(baseUrl: string, idleTimeoutMs: number): Promise<Post> {
  const proxy = proxyFor(baseUrl);
  if (proxy === undefined && idleTimeoutMs < BUILT_IN_PATIENCE_MS)
    return (url, init) => fetch(url, { ...init, ...POST });
  const undici = await import('undici');
  const patience = { headersTimeout: 0, bodyTimeout: 0 };
  try {
    const dispatcher = proxy
      ? new undici.EnvHttpProxyAgent({ ...patience, httpProxy: proxy, httpsProxy: proxy })
      : new undici.Agent(patience);
    return async (url, init) => {
      const { body, status, headers } = await undici.fetch(url, { ...init, ...POST, dispatcher });
      return new Response(body, { status, headers: [...headers] });
    };
  } catch (error) {
    throw new MossError(Exit.config, `The proxy variable is not valid: ${messageOf(error)}`, {
      next: 'Set HTTPS_PROXY to an address such as http://127.0.0.1:7890, or unset it.',
    });
  }
}
