// The OAuth login: the authorization code flow with PKCE, which returns to a port on this machine.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import {
  auth,
  Client,
  extractWWWAuthenticateParams,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
} from '@modelcontextprotocol/client';
import { Exit, MossError, refuse } from '../../../shared/error.ts';
import { VERSION } from '../../../shared/version.ts';
import type { Endpoint } from './definition.ts';
import { rootMessage } from './failure.ts';
import { clientMetadata, httpTransport, proxiedFetch, sendsOwnKey, SILENT } from './http.ts';
import { type Login, storeLogin } from './logins.ts';

export interface LoginOptions {
  signal: AbortSignal;
  /**
   * Takes the user to the page. Where the browser is on another machine, it may resolve to the address at which
   * that ended up. `done` aborts once no answer is needed.
   */
  visit(page: string, done: AbortSignal): Promise<string | undefined>;
}

/** Keeps everything in memory, so that a failed login leaves the earlier one intact. */
class Attempt implements OAuthClientProvider {
  readonly sdkLogger = SILENT;
  readonly redirectUrl: string;
  readonly clientMetadata;
  page: URL | undefined;
  login: Login | undefined;
  readonly #state: string;
  #client: Login['client'] | undefined;
  #verifier = '';
  #discovered: OAuthDiscoveryState | undefined;

  constructor({ clientId, clientSecret, scope }: Endpoint['oauth'], redirectUrl: string, state: string) {
    this.redirectUrl = redirectUrl;
    this.clientMetadata = clientMetadata(redirectUrl, scope);
    this.#state = state;
    if (clientId !== undefined) this.#client = { client_id: clientId, client_secret: clientSecret };
  }

  state = (): string => this.#state;
  clientInformation = (): Login['client'] | undefined => this.#client;
  saveClientInformation = (client: Login['client']): void => void (this.#client = client);
  codeVerifier = (): string => this.#verifier;
  saveCodeVerifier = (verifier: string): void => void (this.#verifier = verifier);
  discoveryState = (): OAuthDiscoveryState | undefined => this.#discovered;
  saveDiscoveryState = (state: OAuthDiscoveryState): void => void (this.#discovered = state);
  redirectToAuthorization = (page: URL): void => void (this.page = page);
  tokens = (): undefined => undefined;
  saveTokens = (tokens: Login['tokens']): void => {
    this.login = this.#client && { client: this.#client, tokens, redirectUrl: this.redirectUrl };
  };
}

/** A request without this login's `state` is turned away, and the wait goes on. */
async function listen(
  port: number,
  state: string,
  done: AbortSignal,
): Promise<{ url: string; answer: Promise<URLSearchParams> }> {
  const server = createServer();
  const answer = new Promise<URLSearchParams>((resolve) => {
    server.on('request', (request, response) => {
      const query = URL.parse(request.url ?? '', 'http://127.0.0.1')?.searchParams;
      const isOurs = query?.get('state') === state;
      response.writeHead(isOurs ? 200 : 400, { 'content-type': 'text/plain', connection: 'close' });
      const text = isOurs
        ? 'moss has the answer. Go back to the terminal.'
        : 'This is not the login that moss began.';
      response.end(text, () => isOurs && resolve(query));
    });
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  done.addEventListener('abort', () => server.close().closeAllConnections());
  const address = server.address();
  return { url: `http://127.0.0.1:${typeof address === 'object' ? address?.port : port}/callback`, answer };
}

async function pasted(typed: Promise<string | undefined>, state: string): Promise<URLSearchParams> {
  const address = await typed;
  if (address === undefined) return new Promise(() => {});
  const query = URL.parse(address)?.searchParams;
  if (query?.get('state') === state) return query;
  throw new Error('That address is not the answer to this login.');
}

/** A server's refusal says where its metadata is, and which scope it wants. Some refuse only at a call. */
async function challengeOf(
  endpoint: Endpoint,
  signal: AbortSignal,
): Promise<ReturnType<typeof extractWWWAuthenticateParams>> {
  let challenge = {};
  const client = new Client({ name: 'moss', version: VERSION }, { logger: SILENT });
  const listener = {
    token: async () => undefined,
    async onUnauthorized({ response }: { response: Response }): Promise<void> {
      challenge = extractWWWAuthenticateParams(response);
    },
  };
  await client.connect(httpTransport(endpoint, signal, listener), { signal }).catch(() => {});
  await client.close();
  return challenge;
}

export async function logIn(endpoint: Endpoint, options: LoginOptions): Promise<void> {
  if (sendsOwnKey(endpoint)) {
    refuse(
      'Its entry has an Authorization header, which takes the place of a login.',
      'Take the header out first.',
    );
  }
  const { signal } = options;
  const finished = new AbortController();
  const done = AbortSignal.any([signal, finished.signal]);
  const state = randomUUID();
  try {
    const callback = await listen(endpoint.oauth.callbackPort ?? 0, state, finished.signal);
    const attempt = new Attempt(endpoint.oauth, callback.url, state);
    const { resourceMetadataUrl, scope } = await challengeOf(endpoint, signal);
    const flow = {
      serverUrl: endpoint.url,
      resourceMetadataUrl,
      scope: endpoint.oauth.scope ?? scope,
      fetchFn: (url: string | URL, init?: RequestInit) => proxiedFetch(url, { ...init, signal }),
    };
    await auth(attempt, flow);
    // The address goes to a program that opens whatever it is given.
    if (!attempt.page || !/^https?:$/.test(attempt.page.protocol))
      throw new Error('It names no web page to log in at.');
    signal.throwIfAborted();
    const answer = await Promise.race([
      callback.answer,
      pasted(options.visit(attempt.page.href, done), state),
      once(signal, 'abort').then(() => Promise.reject(signal.reason)),
    ]);
    const authorizationCode = answer.get('code');
    if (!authorizationCode) throw new Error(`It was refused (${answer.get('error') ?? 'no reason given'}).`);
    await auth(attempt, { ...flow, authorizationCode, iss: answer.get('iss') ?? undefined });
    if (!attempt.login) throw new Error('It gave no token.');
    await storeLogin(endpoint.url, attempt.login);
  } catch (error) {
    if (
      signal.aborted ||
      error instanceof MossError ||
      (error instanceof Error && error.name === 'AbortError')
    )
      throw error;
    throw new MossError(Exit.failed, `The login failed: ${rootMessage(error)}`, {
      next: 'If the server takes a key in place of a login, or no new clients, see docs/mcp.md.',
    });
  } finally {
    finished.abort();
  }
}
