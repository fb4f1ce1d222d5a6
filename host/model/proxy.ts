// Node's own fetch heeds no proxy variable, and gives up on silence after five minutes whatever it is told.
import { keepSecret } from '../../shared/secrets.ts';
import type { Post } from './exchange.ts';

const BUILT_IN_PATIENCE_MS = 300_000;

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

export async function postFor(baseUrl: string, idleTimeoutMs: number): Promise<Post> {
  const proxy = proxyFor(baseUrl);
  if (proxy === undefined && idleTimeoutMs < BUILT_IN_PATIENCE_MS) return fetch;
  return (await import('./patient-post.ts')).patientPost(proxy);
}
