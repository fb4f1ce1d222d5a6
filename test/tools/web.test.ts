import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect } from 'chai';
import { webTools } from '../../host/tools/web/tools.ts';
import { childEnvironment } from '../../shared/secrets.ts';
import { toolCaller } from '../support/tool.ts';

describe('the web tools', () => {
  const requests: any[] = [];
  const found = { title: 'BPU', url: 'u', content: 'load' };
  const pages = {
    '/page': [200, { 'content-type': 'text/html' }, '<script>x()</script><p>30 &lt; 31</p>'],
    '/gbk': [200, { 'content-type': 'text/plain; charset=gbk' }, Buffer.from([0xd6, 0xd0])],
    '/zip': [200, { 'content-type': 'application/zip' }, 'PK'],
    '/huge': [200, {}, 'x'.repeat(6_000_000)],
    '/hop': [302, { location: '/page' }, ''],
    '/file': [302, { location: 'file:///etc/hostname' }, ''],
    '/circle': [302, { location: '/circle' }, ''],
    '/search': [200, {}, JSON.stringify({ results: [found] })],
    '/res/v1/web/search': [
      200,
      {},
      JSON.stringify({ web: { results: [{ ...found, content: null, description: 'load' }] } }),
    ],
  };
  async function serve(request, response) {
    requests.push({ url: request.url, headers: request.headers, body: await text(request) });
    const [status, headers, body] = pages[request.url!.split('?')[0]];
    response.writeHead(status, headers).end(body);
  }
  const server = createServer((request, response) => void serve(request, response));
  let base;
  const fetch = (url, allows?) => toolCaller(webTools(), '/', allows)('web_fetch', { url });

  before(async () => {
    await once(server.listen(0, '127.0.0.1'), 'listening');
    base = `http://127.0.0.1:${(server.address() as any).port}`;
  });
  beforeEach(() => (requests.length = 0));
  after(() => server.close());

  it('gives a page as text, in its own character set, after redirects', async () => {
    expect((await fetch(`${base}/hop`)).text).to.equal(`200 ${base}/page\n\n30 < 31`);
    expect((await fetch(`${base}/gbk`)).text).to.match(/中$/);
  });

  it('asks about each redirect before it goes there', async () => {
    const result = await fetch(`${base}/hop`, ({ url }) => !url.endsWith('/page'));
    expect(result.text).to.include('Refused');
    expect(requests.map(({ url }) => url)).to.deep.equal(['/hop']);
  });

  it('asks about the address behind a name', async () => {
    const result = await fetch(`${base.replace('127.0.0.1', 'localhost')}/page`, ({ url }) =>
      url.includes('localhost'),
    );
    expect(result.text).to.include('Refused');
    expect(requests).to.deep.equal([]);
  });

  it('refuses other schemes, binaries and circles, and cuts what is too long', async () => {
    expect((await fetch(`${base}/file`)).text).to.include('not an http or https address');
    expect((await fetch(`${base}/zip`)).text).to.include('not text');
    expect((await fetch(`${base}/circle`)).text).to.include('redirects more than 5 times');
    expect((await fetch(`${base}/huge`)).text).to.match(/\[Cut at 5 MB.\]$/);
  });

  for (const backend of ['searxng', 'brave', 'tavily'] as const) {
    it(`searches through ${backend}, and keeps its key from child processes`, async () => {
      process.env.SEARCH_KEY = 'search-key-0123456789';
      const call = toolCaller(webTools({ backend, url: base, apiKeyEnv: 'SEARCH_KEY' }), '/');
      expect((await call('web_search', { query: 'a&b' })).text).to.equal('BPU\nu\nload');
      expect(requests[0].url + requests[0].body).to.match(/q=a%26b|"query":"a&b"/);
      expect(JSON.stringify(requests[0].headers).includes('search-key')).to.equal(backend !== 'searxng');
      expect(childEnvironment()).not.to.have.property('SEARCH_KEY');
    });
  }
});
