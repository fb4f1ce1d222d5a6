import { keepSecret } from '../../shared/secrets.ts';
import { directPost } from './direct-post.ts';
import type { Post } from './exchange.ts';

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

export async function postFor(baseUrl: string): Promise<Post> {
  const proxy = proxyFor(baseUrl);
  return proxy === undefined ? directPost(baseUrl) : (await import('./proxy-post.ts')).proxyPost(proxy);
}
