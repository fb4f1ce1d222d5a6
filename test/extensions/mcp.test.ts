import { once } from 'node:events';
import { appendFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { pipeline } from 'node:stream';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { expect } from 'chai';
import fc from 'fast-check';
import { loadSettings } from '../../host/config/settings.ts';
import { plainName } from '../../host/extensions/mcp/declared.ts';
import { endpointOf } from '../../host/extensions/mcp/definition.ts';
import { logIn } from '../../host/extensions/mcp/login.ts';
import { mcpStatus } from '../../host/extensions/mcp/pool.ts';
import { ServerProcess } from '../../host/extensions/mcp/process.ts';
import { Run } from '../../host/ledger/run.ts';
import { decide } from '../../host/policy/decide.ts';
import { createPolicy } from '../../host/policy/policy.ts';
import { createAgent } from '../../host/app/agent/create.ts';
import { pidIn } from '../support/board.ts';
import { instantModel, NEVER } from '../support/chat.ts';
import { serveHttp, startAuthorizationServer, startHttpReference } from '../support/mcp-http.ts';
import { referenceEntry, smallServer } from '../support/mcp.ts';
import { call } from '../support/model.ts';
import { isAlive } from '../support/processes.ts';
import { scratch } from '../support/scratch.ts';
import { waitFor } from '../support/wait.ts';

describe('MCP servers in a conversation', () => {
  const cleanups: (() => void)[] = [];
  afterEach(() => cleanups.splice(0).forEach((cleanup) => cleanup()));

  /** Each use opens a conversation of its own in the one run, as a goal does. */
  function withServers(mcpServers, options = {}) {
    const settings = { ...loadSettings(scratch()), mcpServers };
    const model = instantModel([]);
    const agent = createAgent(settings, { model: model as any, ...options });
    const run = Run.start(settings.workspace, { kind: 'chat', goal: 'test' });
    cleanups.push(() => run.close());
    async function use(name, input = {}, { signal } = NEVER): Promise<any> {
      model.script.splice(0, Infinity, call(name, input), 'Done.');
      const conversation = await agent.converse({ run });
      await conversation.send('Go.', { signal }).finally(() => conversation.close());
      return run.entries.findLast(({ type }) => type === 'tool_finished');
    }
    const search = async (query) => (await use('search_tools', { query })).text;
    return { run, model, use, search, states: () => mcpStatus(settings).map(({ state }) => state) };
  }

  it("finds and calls the reference server's tools and resources, and keeps them out of the prompt", async () => {
    const { model, use, search } = withServers({
      ref: referenceEntry({ env: { MY_TOKEN: 'token-of-the-server' } }),
    });
    expect(await search('sum of two numbers')).to.match(
      /^\{"name":"mcp__ref__get-sum".*"required":\["a","b"\]/,
    );
    const sum = await use('call_tool', { name: 'mcp__ref__get-sum', input: { a: 2, b: 40 } });
    expect(sum).to.include({ name: 'mcp__ref__get-sum', text: 'The sum of 2 and 40 is 42.', isError: false });
    expect(await use('mcp__ref__get-sum', { a: 2 }))
      .to.include({ isError: true })
      .and.property('text')
      .contains('It takes {');
    expect((await use('mcp__ref__get-sun')).text).to.contain('Did you mean');
    expect((await use('mcp__ref__get-tiny-image')).images[0].mediaType).to.equal('image/png');
    expect((await use('mcp__ref__get-env')).text).to.contain('"MY_TOKEN": "[secret]"');
    const [uri] = (await use('mcp__ref__list_resources')).text.split(': ');
    expect((await use('mcp__ref__read_resource', { uri })).text).to.contain('Everything');
    const offered = new Set(model.requests.map(({ tools }) => JSON.stringify(tools)));
    expect([...offered]).to.have.length(1);
    expect([...offered][0])
      .to.contain('mcp__ref__*')
      .and.not.contain('get-sum');
  });

  it('starts a server at its first use, reads every page, and keeps it until the run closes', async () => {
    const [small, other] = [smallServer(), smallServer()];
    const { run, use, search, states } = withServers({ 文档: small.entry, other: other.entry });
    await search('web_fetch');
    expect(states()).to.deep.equal(['idle', 'idle']);
    expect(await search('文档'))
      .to.contain('mcp__文档__count')
      .and.contain('mcp__文档__odd_name');
    expect((await use('mcp__文档__odd_name')).text).to.equal('odd name 1');
    await use('mcp__文档__grow');
    expect((await use('mcp__文档__grown')).text).to.equal('grown 3');
    expect(states()).to.deep.equal(['connected', 'idle']);
    expect([small.pids().length, other.pids().length]).to.deep.equal([1, 0]);
    run.close();
    await waitFor('the server to end', () => !small.pids().some(isAlive));
  });

  it('says why a server failed, goes on with the others, and tries again only when it is named', async () => {
    const dead = smallServer('dead');
    const { run, search } = withServers({
      dead: dead.entry,
      missing: { command: 'no-such-program --stdio' },
      slow: smallServer('silent', { startTimeout: '100ms' }).entry,
      bad: { command: 'x', args: '-y' },
      off: { command: 'x', disabled: true },
      good: smallServer().entry,
    });
    const found = await search('dead missing slow bad off');
    expect(found).to.contain('dead: It exited with status 3. It last wrote:\nlibfoo.so is missing');
    expect(found).to.contain('no program "no-such-program --stdio"').and.contain('no answer in 100ms');
    expect(found).to.not.match(/server (bad|off)/);
    expect(await search('good')).to.contain('mcp__good__count');
    await search('count');
    expect(dead.pids()).to.have.length(1);
    await search('dead');
    expect(dead.pids()).to.have.length(2);
    expect(run.entries.filter((entry: any) => /bad is skipped.*args/.test(entry.text))).to.have.length(1);
  });

  it('ends a daemon that a server started', async () => {
    const folder = scratch();
    const args = ['-c', 'setsid sh -c "echo \\$\\$ > pid; exec sleep 600" & exec cat'];
    const server = new ServerProcess({ command: 'sh', args } as any, folder);
    await server.start();
    const pid = await pidIn({ home: folder }, 'pid');
    await server.close();
    await waitFor('the daemon to end', () => !isAlive(pid));
  });

  it('never repeats a call that crashed, timed out or was interrupted, and works again afterwards', async () => {
    const small = smallServer();
    const { use } = withServers({
      s: small.entry,
      hasty: smallServer('plain', { callTimeout: '50ms' }).entry,
    });
    expect((await use('mcp__s__crash')).text)
      .to.contain('status 1')
      .and.contain('out of memory');
    expect(small.pids()).to.have.length(1);
    expect((await use('mcp__hasty__hang')).text).to.contain('no answer in 50ms');
    const user = new AbortController();
    const hanging = use('mcp__s__hang', {}, user).catch((error) => error.name);
    await waitFor('the call', small.isHanging);
    user.abort();
    expect(await hanging).to.equal('AbortError');
    expect((await use('mcp__s__count')).text).to.equal('count 1');
    expect(small.pids()).to.have.length(2);
  });

  it('puts each call to the policy, and starts no server for one that is refused', async () => {
    const small = smallServer();
    for (const options of [{ deny: ['mcp__s'] }, { deny: ['mcp__s__*'] }, { readOnly: true }]) {
      const { use, search } = withServers({ s: small.entry }, options);
      expect(await search('s count')).to.not.contain('mcp__s__count');
      expect((await use('mcp__s__count')).text).to.contain('Refused');
    }
    const manual = withServers({ s: small.entry }, { permissionMode: 'manual', allow: ['mcp__s__count'] });
    expect((await manual.use('mcp__s__grow')).text).to.contain('the allow rule mcp__s__grow');
    appendFileSync(small.script, '// changed by the model');
    expect(await manual.search('s'))
      .to.contain('Refused')
      .and.contain('has just been changed');
    expect(small.pids()).to.deep.equal([]);
    expect((await manual.use('mcp__s__count')).text).to.equal('count 1');
  });

  it('speaks streamable HTTP with its headers, outlasts a forgotten session, and ends its own', async () => {
    const http = await startHttpReference(({ headers }) =>
      headers.get('x-team') === 'vision' ? undefined : new Response(null, { status: 403 }),
    );
    cleanups.push(http.close);
    const { run, use } = withServers({
      web: { type: 'streamable-http', url: http.url, headers: { 'X-Team': '${NO_SUCH_TEAM:-vision}' } },
      stranger: { url: http.url },
    });
    expect((await use('mcp__web__echo', { message: '你好' })).text).to.equal('Echo: 你好');
    expect((await use('mcp__stranger__echo')).text).to.contain('HTTP 403');
    http.sessions.clear();
    expect((await use('mcp__web__echo', { message: 'again' })).text).to.equal('Echo: again');
    run.close();
    await waitFor('the session to end', () => http.sessions.size === 0);
  });

  it('gives up on a server that stalls at the end of its handshake', async () => {
    const http = await serveHttp(async (request) => {
      const { id, params }: any = await request.json();
      if (id === undefined) return new Promise(() => {});
      const result = { ...params, serverInfo: { name: 'stalls', version: '1' } };
      return Response.json({ jsonrpc: '2.0', id, result });
    });
    cleanups.push(http.close);
    const { search } = withServers({ stalls: { url: http.url, startTimeout: '300ms' } });
    expect(await search('stalls')).to.contain('no answer in 300ms');
  });

  it('goes through the proxy that the environment names', async () => {
    const http = await startHttpReference();
    const targets = new Set<string | undefined>();
    const proxy = createServer().on('connect', (request, socket) => {
      targets.add(request.url);
      const upstream = connect(Number(new URL(http.url).port), '127.0.0.1');
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      pipeline(socket, upstream, socket, () => {});
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    process.env.HTTP_PROXY = `127.0.0.1:${(proxy.address() as any).port}`;
    cleanups.push(
      http.close,
      () => proxy.close(),
      () => delete process.env.HTTP_PROXY,
    );
    const { use } = withServers({ far: { url: 'http://mcp.invalid/mcp' } });
    expect((await use('mcp__far__echo', { message: 'far' })).text).to.equal('Echo: far');
    expect([...targets]).to.deep.equal(['mcp.invalid:80']);
  });

  it('takes the pasted answer of a browser elsewhere, and keeps that login when a later one is refused', async () => {
    const authority = await startAuthorizationServer();
    const http = await startHttpReference(authority.gate);
    cleanups.push(http.close, authority.close);
    const { use, states } = withServers({ wiki: { url: http.url } });
    expect((await use('mcp__wiki__echo')).text).to.contain('moss mcp login wiki');
    expect(states()).to.deep.equal(['needs login']);
    const login = (change) =>
      logIn(endpointOf({ url: http.url }, scratch()), {
        ...NEVER,
        visit: async (page) => change((await fetch(page, { redirect: 'manual' })).headers.get('location')),
      }).then(
        () => 'done',
        (error) => error.message,
      );
    expect(await login((address) => address)).to.equal('done');
    expect(await login((address) => address.replace(/code=[^&]*/, 'error=access_denied'))).to.contain(
      'access_denied',
    );
    expect(await login((address) => `${address}x`)).to.contain('not the answer to this login');
    expect((await use('mcp__wiki__echo', { message: 'in' })).text).to.equal('Echo: in');
  });

  it('reaches a server that speaks only the newest protocol', async () => {
    function create() {
      const server = new McpServer({ name: 'new', version: '1' });
      server.registerTool('hello', {}, () => ({ content: [{ type: 'text', text: 'Hello.' }] }));
      return server;
    }
    const handler = createMcpHandler(create, { legacy: 'reject' });
    const http = await serveHttp((request) => handler.fetch(request));
    cleanups.push(http.close);
    expect((await withServers({ new: { url: http.url } }).use('mcp__new__hello')).text).to.equal('Hello.');
  });

  it("lets a rule for one server fit that server's tools and no other's, whatever their names", () => {
    const name = fc
      .string({ unit: fc.constantFrom('a', 'b', '_', ' ', '-', '板', '/'), maxLength: 5 })
      .map(plainName)
      .filter(Boolean);
    const workspace = scratch();
    fc.assert(
      fc.property(name, name, fc.constantFrom('', '__*'), (denied, called, tail) => {
        const policy = createPolicy({ workspace, rules: { deny: [`mcp__${denied}${tail}`] } });
        return (decide(policy, `mcp__${called}__a__b`, []).action === 'deny') === (denied === called);
      }),
    );
  });
});
