// A server behind streamable HTTP.
import {
  type AuthProvider,
  StreamableHTTPClientTransport,
  type FetchLike,
  type OAuthClientMetadata,
  type OAuthClientProvider,
  UnauthorizedError,
} from '@modelcontextprotocol/client';
import { proxyFor } from '../../model/proxy.ts';
import type { Endpoint } from './definition.ts';
import { type Login, readLogin, storeLogin } from './logins.ts';

/** The SDK would write to the console, which belongs to moss's own screen. */
export const SILENT = { debug: () => {}, warn: () => {} };

export const proxiedFetch: FetchLike = async (url, init) => {
  const proxy = proxyFor(String(url));
  if (proxy === undefined) return fetch(url, init);
  return (await import('../../model/proxy-post.ts')).proxyFetch(proxy, url, init);
};

export function clientMetadata(redirectUrl: string, scope?: string): OAuthClientMetadata {
  return {
    client_name: 'moss',
    redirect_uris: [redirectUrl],
    grant_types: ['authorization_code', 'refresh_token'],
    response_types: ['code'],
    token_endpoint_auth_method: 'none',
    scope,
  };
}

function demandLogin(): never {
  throw new UnauthorizedError();
}

/** Renews tokens, and never begins a login. It reads the file each time, since another moss may have renewed them. */
function renewing(url: string, login: Login): OAuthClientProvider {
  return {
    sdkLogger: SILENT,
    redirectUrl: login.redirectUrl,
    clientMetadata: clientMetadata(login.redirectUrl),
    clientInformation: () => (readLogin(url) ?? demandLogin()).client,
    tokens: () => readLogin(url)?.tokens,
    saveTokens: (tokens) => storeLogin(url, { ...(readLogin(url) ?? demandLogin()), tokens }),
    redirectToAuthorization: demandLogin,
    saveCodeVerifier: demandLogin,
    codeVerifier: demandLogin,
  };
}

export function sendsOwnKey({ headers }: Endpoint): boolean {
  return new Headers(headers).has('authorization');
}

/** `life` ends all of its requests. Without `authProvider`, it uses the stored login, if there is one. */
export function httpTransport(
  endpoint: Endpoint,
  life: AbortSignal,
  authProvider?: AuthProvider,
): StreamableHTTPClientTransport {
  const { url, headers } = endpoint;
  const login = sendsOwnKey(endpoint) ? undefined : readLogin(url);
  const { origin } = new URL(url);
  return new StreamableHTTPClientTransport(new URL(url), {
    authProvider: authProvider ?? (login && renewing(url, login)),
    redirectPolicy: 'same-origin',
    // The entry's headers are for the server alone, and not for the authorization server that it names.
    fetch(target, init) {
      const all = new Headers(new URL(target).origin === origin ? headers : {});
      for (const [name, value] of new Headers(init?.headers)) all.set(name, value);
      const signal = init?.signal ? AbortSignal.any([life, init.signal]) : life;
      return proxiedFetch(target, { ...init, headers: all, signal });
    },
  });
}
