// The reference server behind streamable HTTP on loopback, and an OAuth authorization server in front of it.
import { createHash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { WebStandardStreamableHTTPServerTransport } from '@modelcontextprotocol/server';
import { REFERENCE } from './mcp.ts';

export async function serveHttp(handle: (request: Request, origin: string) => Promise<Response>) {
  const server = createServer(
    (incoming, outgoing) => void relay(incoming, outgoing).catch(() => outgoing.destroy()),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  async function relay(incoming, outgoing) {
    const { method, headers, url } = incoming;
    const body = method === 'POST' ? Buffer.concat(await incoming.toArray()) : undefined;
    const response = await handle(new Request(origin + url, { method, headers, body }), origin);
    outgoing.writeHead(response.status, Object.fromEntries(response.headers)).flushHeaders();
    for await (const chunk of response.body ?? []) outgoing.write(chunk);
    outgoing.end();
  }
  return { origin, url: `${origin}/mcp`, close: () => server.close().closeAllConnections() };
}

/** `gate` may answer a request in the server's place. */
export async function startHttpReference(gate?: (request: Request, origin: string) => Response | undefined) {
  const reference = await import(join(REFERENCE, 'server/index.js'));
  const sessions = new Map<string, WebStandardStreamableHTTPServerTransport>();
  const cleanups: (() => void)[] = [];
  const http = await serveHttp(async (request, origin) => {
    const refusal = gate?.(request, origin);
    if (refusal) return refusal;
    const id = request.headers.get('mcp-session-id');
    if (id) return sessions.get(id)?.handleRequest(request) ?? new Response(null, { status: 404 });
    const transport = new WebStandardStreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (started) => void sessions.set(started, transport),
      onsessionclosed: (ended) => void sessions.delete(ended),
    });
    const { server, cleanup } = reference.createServer();
    cleanups.push(cleanup, () => void transport.close());
    await server.connect(transport);
    return transport.handleRequest(request);
  });
  return { ...http, sessions, close: () => (cleanups.forEach((cleanup) => cleanup()), http.close()) };
}

/** It registers any client, demands PKCE, and takes each refresh token once. */
export async function startAuthorizationServer() {
  const state = {
    access: new Set<string>(),
    refresh: new Set<string>(),
    issued: [] as string[],
    headers: [] as string[],
  };
  const challenges = new Map<string, string | null>();
  function token(form: URLSearchParams) {
    const proof = createHash('sha256')
      .update(form.get('code_verifier') ?? '')
      .digest('base64url');
    const isGood =
      challenges.get(form.get('code') ?? '') === proof ||
      state.refresh.delete(form.get('refresh_token') ?? '');
    if (!isGood) return Response.json({ error: 'invalid_grant' }, { status: 400 });
    const [access_token, refresh_token] = [randomUUID(), randomUUID()];
    state.access.add(access_token);
    state.refresh.add(refresh_token);
    state.issued.push(access_token, refresh_token);
    return Response.json({ access_token, refresh_token, token_type: 'Bearer' });
  }
  const http = await serveHttp(async (request, origin) => {
    const { pathname, searchParams } = new URL(request.url);
    state.headers.push(...request.headers.keys());
    if (pathname === '/register')
      return Response.json(
        { ...((await request.json()) as object), client_id: randomUUID() },
        { status: 201 },
      );
    if (pathname === '/token') return token(new URLSearchParams(await request.text()));
    if (pathname === '/authorize') {
      const code = randomUUID();
      challenges.set(code, searchParams.get('code_challenge'));
      return Response.redirect(
        `${searchParams.get('redirect_uri')}?code=${code}&state=${searchParams.get('state')}`,
      );
    }
    return Response.json({
      issuer: origin,
      authorization_endpoint: `${origin}/authorize`,
      token_endpoint: `${origin}/token`,
      registration_endpoint: `${origin}/register`,
      response_types_supported: ['code'],
      code_challenge_methods_supported: ['S256'],
    });
  });
  function gate(request: Request, origin: string) {
    if (request.url.endsWith('/about'))
      return Response.json({ resource: `${origin}/mcp`, authorization_servers: [http.origin] });
    if (!request.url.endsWith('/mcp')) return new Response(null, { status: 404 });
    if (state.access.has(request.headers.get('authorization')?.replace('Bearer ', '') ?? ''))
      return undefined;
    return new Response(null, {
      status: 401,
      headers: { 'www-authenticate': `Bearer resource_metadata="${origin}/about"` },
    });
  }
  return { ...http, ...state, gate };
}
