import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { chatUser } from '../support/chat.ts';
import { loadedBy } from '../support/loading.ts';
import { startAuthorizationServer, startHttpReference } from '../support/mcp-http.ts';
import { referenceEntry, smallServer } from '../support/mcp.ts';
import { call } from '../support/model.ts';
import { newUser } from '../support/moss.ts';
import { isAlive } from '../support/processes.ts';
import { writeFiles } from '../support/scratch.ts';
import { waitFor } from '../support/wait.ts';

const mcpJson = (mcpServers) => JSON.stringify({ mcpServers });
const declare = (user, servers) => writeFiles(user.env.MOSS_CONFIG_DIR, { 'mcp.json': mcpJson(servers) });

describe('moss mcp', () => {
  it("adds, tests and removes a server, which gets none of moss's keys", async () => {
    const user = await chatUser([call('mcp__ref__get-env'), 'Done.']);
    const { command, args } = referenceEntry();
    expect(
      (await user.moss(['mcp', 'add', 'ref', '-e', 'SITE=${PLACE:-lab}', '--', command, ...args])).code,
    ).to.equal(0);
    const [again, tested, capabilities, asked] = await Promise.all([
      user.moss(['mcp', 'add', 'REF', '--', 'other']),
      user.moss(['mcp', 'test', 'ref']),
      user.moss(['capabilities', '--kind', 'mcp']),
      user.moss(['-p', 'Go.'], { env: { OPENAI_API_KEY: 'sk-other-0123456789', ROS_DOMAIN_ID: '7' } }),
    ]);
    expect(again).to.include({ code: 2 }).and.property('stderr').contains('already has');
    expect(tested).to.include({ code: 0 }).and.property('stdout').contains('mcp__ref__echo');
    expect(capabilities.stdout).to.contain('mcp__ref__*');
    expect(asked.code, asked.all).to.equal(0);
    expect(JSON.parse(user.results()[0]))
      .to.include({ SITE: 'lab', ROS_DOMAIN_ID: '7' })
      .and.not.have.any.keys('MOSS_API_KEY', 'OPENAI_API_KEY');
    await user.moss(['mcp', 'remove', 'ref']);
    expect(JSON.parse(readFileSync(join(user.env.MOSS_CONFIG_DIR, 'mcp.json'), 'utf8'))).to.deep.equal({
      version: 1,
      mcpServers: {},
    });
  });

  it("starts no server of an untrusted checkout or its plugins, and fills in no key of moss's once trusted", async () => {
    const [own, plugins] = [smallServer(), smallServer()];
    const greedy = { ...smallServer().entry, env: { KEY: '${MOSS_API_KEY}' } };
    const user = await chatUser(
      [call('search_tools', { query: 'count' }), call('mcp__own__count'), 'Done.'],
      {
        '.mcp.json': `\ufeff${mcpJson({ own: own.entry, greedy })}\r\n`,
        '.moss/plugins/kit/plugin.json': JSON.stringify({ name: 'kit', mcpServers: { kit: plugins.entry } }),
      },
    );
    await user.moss([
      'mcp',
      'add',
      '--scope',
      'workspace',
      'added',
      '--',
      own.entry.command,
      ...own.entry.args,
    ]);
    const [asked, tested] = await Promise.all([user.ask('Go.'), user.moss(['mcp', 'test', 'own'])]);
    expect(asked.stderr).to.contain('moss trust');
    expect(user.results()[1]).to.contain('There is no tool');
    expect(tested.code).to.equal(2);
    expect([...own.pids(), ...plugins.pids()]).to.deep.equal([]);
    await user.moss(['trust', '--yes']);
    await user.moss(['mcp', 'remove', 'added']);
    const { code, value } = await user.json(['mcp', 'test']);
    expect(code).to.equal(1);
    expect(value.servers.map(({ name, scope, state }) => `${name} ${scope} ${state}`)).to.deep.equal([
      'own workspace connected',
      'greedy workspace invalid',
      'kit plugin connected',
    ]);
    expect(value.servers[1].problem).to.contain("MOSS_API_KEY holds a key or password of moss's own");
  });

  it('neither starts a server nor loads the SDK for a run that uses none', async () => {
    const silent = smallServer('silent');
    const [idle, busy] = await Promise.all([
      chatUser(['Hello.']),
      chatUser([call('mcp__s__count'), 'Done.']),
    ]);
    declare(idle, { s: silent.entry });
    declare(busy, { s: smallServer().entry });
    const sdk = ['node_modules/@modelcontextprotocol/'];
    const loaded = await Promise.all([idle, busy].map((user) => loadedBy(user, ['-p', 'Go.'], sdk)));
    expect(loaded).to.deep.equal([[], sdk]);
    expect(silent.pids()).to.deep.equal([]);
  });

  it('keeps a server through a goal, and leaves none behind at the end or when killed, though it ignores SIGTERM', async () => {
    const [first, second] = [smallServer('stubborn'), smallServer('stubborn')];
    const attempts = [
      call('mcp__s__count'),
      'Done.',
      call('mcp__s__count'),
      call('write_file', { path: 'made', content: '' }),
      'Done.',
    ];
    const [ending, killed] = await Promise.all([chatUser(attempts), chatUser([call('mcp__s__hang')])]);
    declare(ending, { s: first.entry });
    declare(killed, { s: second.entry });
    const asking = ending.moss(['goal', 'Go.', '--accept', 'test -f made']);
    const { child } = killed.start(['-p', 'Go.']);
    await waitFor('the call', second.isHanging);
    child.kill('SIGKILL');
    expect((await asking).code).to.equal(0);
    expect(ending.results().slice(0, 2)).to.deep.equal(['count 1', 'count 2']);
    await waitFor('the servers to end', () => ![...first.pids(), ...second.pids()].some(isAlive));
  });

  it('logs in with OAuth, renews the tokens, and shows them to nobody', async () => {
    const authority = await startAuthorizationServer();
    const http = await startHttpReference(authority.gate);
    try {
      const user = await chatUser([
        () => call('mcp__wiki__echo', { message: authority.issued.join(' ') }),
        'Done.',
      ]);
      declare(user, { wiki: { url: http.url, headers: { 'X-Team-Key': 'key-for-the-wiki' } } });
      const login = user.start(['mcp', 'login', 'wiki']);
      expect(await user.moss(['mcp', 'test']))
        .to.include({ code: 1 })
        .and.property('stdout')
        .contains('moss mcp login wiki');
      const [page] = await waitFor('the address', () => /^http\S+(?=\n)/m.exec(login.output.stderr));
      const callback = new URL(page).searchParams.get('redirect_uri');
      expect((await fetch(`${callback}?code=x&state=of-another-login`)).status).to.equal(400);
      expect((await fetch(page)).status).to.equal(200);
      const loggedIn = await login.done;
      expect(loggedIn.stdout, loggedIn.all).to.contain('connected');
      const path = join(user.env.MOSS_CONFIG_DIR, 'mcp-logins.json');
      expect(statSync(path).mode & 0o777).to.equal(0o600);

      authority.access.clear();
      const asked = await user.ask('Go.');
      expect(user.results()).to.deep.equal(['Echo: [secret] [secret]']);
      expect(authority.issued).to.have.length(4);
      const shown = loggedIn.all + asked.all + JSON.stringify(user.entries());
      expect(authority.issued.filter((token) => shown.includes(token))).to.deep.equal([]);
      expect(authority.headers).to.not.include('x-team-key');

      authority.access.clear();
      authority.refresh.clear();
      expect((await user.json(['mcp', 'test'])).value.servers[0].state).to.equal('needs login');
      await user.moss(['mcp', 'remove', 'wiki']);
      expect(JSON.parse(readFileSync(path, 'utf8')).logins).to.deep.equal({});
    } finally {
      http.close();
      authority.close();
    }
  });

  it('refuses a newer mcp.json, and leaves it as it is', async () => {
    const user = newUser();
    const text = '{"version": 2, "mcpServers": {}}';
    writeFiles(user.env.MOSS_CONFIG_DIR, { 'mcp.json': text });
    expect(await user.moss(['mcp', 'add', 'x', '--', 'x']))
      .to.include({ code: 3 })
      .and.property('stderr')
      .contains('version 2');
    expect(readFileSync(join(user.env.MOSS_CONFIG_DIR, 'mcp.json'), 'utf8')).to.equal(text);
  });
});
