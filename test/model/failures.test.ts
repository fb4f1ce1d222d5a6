import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { expect } from 'chai';
import { rejection, scriptedModel } from '../support/in-process-model.ts';
import { chunk, DONE } from '../support/model-events.ts';
import { httpError, OVERFLOW, startModel } from '../support/model.ts';
import { newUser } from '../support/moss.ts';
import { waitFor } from '../support/wait.ts';

const page = (type, body) => ({
  respond: (response) => response.writeHead(200, { 'content-type': type }).end(body),
});
const limited = (headers) => ({ ...httpError(429), headers });

/** What a server answers, the kind of failure, its exit code, and whether it is tried again. */
const FAILURES: [string, object, string, number, boolean][] = [
  ['a rate limit', httpError(429, 'Too many tokens, please wait'), 'rate_limit', 5, true],
  ['an overload', httpError(529), 'unavailable', 6, true],
  [
    "a gateway's page",
    { status: 502, body: '<html><title>Bad Gateway</title></html>' },
    'unavailable',
    6,
    true,
  ],
  [
    'an error inside the stream',
    { events: [chunk({ content: 'a' }), { error: { message: 'upstream died' } }] },
    'unavailable',
    6,
    true,
  ],
  ['an event that is not JSON', { events: ['data: {"choices": [\n\n'] }, 'unavailable', 6, true],
  [
    'a reply ended for want of resources',
    { events: [chunk({}, 'insufficient_system_resource')] },
    'unavailable',
    6,
    true,
  ],
  ['a forbidden key', httpError(403), 'auth', 4, false],
  ["DeepSeek's 402", httpError(402), 'balance', 6, false],
  [
    "GLM's 429 for no balance",
    { status: 429, body: { error: { code: '1113', message: '请充值' } } },
    'balance',
    6,
    false,
  ],
  [
    "OpenAI's spent quota",
    { status: 429, body: { error: { code: 'insufficient_quota', message: 'x' } } },
    'balance',
    6,
    false,
  ],
  ['an unknown model', httpError(404), 'rejected', 6, false],
  ['a web page', page('text/html', '<html><title>Router</title></html>'), 'rejected', 6, false],
  [
    'an error with status 200',
    page('application/json', '{"error":{"code":"invalid_api_key","message":"no"}}'),
    'auth',
    4,
    false,
  ],
  [
    "GLM's finish reason",
    { events: [chunk({}, 'model_context_window_exceeded'), DONE] },
    'overflow',
    6,
    false,
  ],
  [
    'an overflow with no error object',
    { status: 400, body: { message: 'Input is too long for requested model.' } },
    'overflow',
    6,
    false,
  ],
  ["llama.cpp's 500", httpError(500, 'the request exceeds the available context size'), 'overflow', 6, false],
  ...[
    'prompt is too long: 210000 tokens',
    'context_length_exceeded',
    'Your input exceeds the context window',
    'Range of input length should be [1, 30720]',
  ].map((words): any => [`"${words}"`, httpError(400, words), 'overflow', 6, false]),
];

describe('a failing provider', () => {
  for (const [what, answer, kind, exitCode, isRetried] of FAILURES) {
    it(`takes ${what} for ${kind}, and ${isRetried ? 'tries' : 'does not try'} again`, async () => {
      const { ask, server } = await scriptedModel([answer, answer, answer], { retry: { max: 2 } });
      const error = await rejection(ask());
      expect(error).to.include({ kind, exitCode });
      expect(error.next).to.be.a('string');
      expect(server.requests).to.have.length(isRetried ? 3 : 1);
    });
  }

  it('reads errors inside Messages and Responses streams', async () => {
    const cases = [
      [
        'anthropic',
        { type: 'error', error: { type: 'overloaded_error', message: 'Overloaded' } },
        'unavailable',
        'Overloaded',
      ],
      [
        'openai',
        {
          type: 'response.failed',
          response: { error: { code: 'context_length_exceeded', message: 'Long' } },
        },
        'overflow',
        'Long',
      ],
      ['openai', { type: 'error', code: 'rate_limit_exceeded', message: 'Slow' }, 'rate_limit', 'Slow'],
    ] as const;
    for (const [provider, event, kind, words] of cases) {
      const { ask } = await scriptedModel([{ events: [event] }], { provider, retry: { max: 0 } });
      const error = await rejection(ask());
      expect([error.kind, error.message.split(': ').at(-1)]).to.deep.equal([kind, words]);
    }
  });

  it('quotes the provider without the key or terminal codes that it sent back', async () => {
    const { ask } = await scriptedModel([httpError(401, 'Bad key \x1b[2Jsk-echoed-0123456789')], {
      apiKey: 'sk-echoed-0123456789',
    });
    expect((await rejection(ask())).message).to.match(
      /refused the key from config.json: HTTP 401. Bad key \[secret\]$/,
    );
  });

  it('announces each retry, and waits longer each time', async () => {
    const { ask, events } = await scriptedModel([limited({}), limited({}), limited({}), 'Hi'], {
      // A rate limit starts at four times this.
      retry: { firstDelay: '2ms' },
    });
    await ask();
    const retries = events.filter((event) => event.type === 'retry');
    expect(retries.map(({ attempt, maxAttempts }) => `${attempt}/${maxAttempts}`)).to.deep.equal([
      '2/7',
      '3/7',
      '4/7',
    ]);
    for (const [index, { delayMs }] of retries.entries())
      expect(delayMs).to.be.within(6 * 2 ** index, 8 * 2 ** index);
  });

  it('heeds a Retry-After of minutes, in seconds or as a date, and can be cancelled in that wait', async () => {
    for (const wait of ['300', new Date(Date.now() + 300_000).toUTCString()]) {
      const { ask, events } = await scriptedModel([limited({ 'retry-after': wait })]);
      const controller = new AbortController();
      const failed = rejection(ask({}, controller.signal));
      expect((await waitFor('the retry', () => events[0])).delayMs).to.be.within(240_000, 300_000);
      controller.abort();
      expect(await failed).to.equal(controller.signal.reason);
    }
  });

  it('gives up at once when it is told to wait for hours', async () => {
    const { ask } = await scriptedModel([limited({ 'retry-after': '7200' })]);
    expect((await rejection(ask())).message).to.include('asks for a wait of 2h');
  });

  it('takes keep-alive comments for signs of life', async () => {
    const respond = (response) => {
      const beat = setInterval(() => response.write(': keep-alive\n\n'), 20);
      setTimeout(() => {
        clearInterval(beat);
        response.end(`data: ${JSON.stringify(chunk({ content: 'At last' }, 'stop'))}\n\n`);
      }, 1500);
    };
    const { ask } = await scriptedModel([{ respond }], { retry: { idleTimeout: '1s', max: 0 } });
    expect((await ask()).message.text).to.equal('At last');
  });

  it('gives up on a server that never sends its headers', async () => {
    const { ask } = await scriptedModel([{ respond() {} }], { retry: { idleTimeout: '50ms', max: 0 } });
    expect((await rejection(ask())).message).to.include('sent nothing for 50ms');
  });

  it('reports at once an address where nothing listens, but waits for a server that has answered before', async () => {
    const never = await scriptedModel([]);
    await never.server.close();
    expect(await rejection(never.ask())).to.include({ kind: 'unreachable', exitCode: 6 });
    expect(never.events).to.deep.equal([]);
    const { ask, server, events } = await scriptedModel(['Hi'], { retry: { max: 2 } });
    await ask();
    await server.close();
    await rejection(ask());
    expect(events.filter((event) => event.type === 'retry')).to.have.length(2);
  });

  it('follows no redirect, so the key stays where it belongs', async () => {
    const elsewhere = await startModel(['Hi']);
    const moved = { status: 307, headers: { location: `${elsewhere.url}/messages` } };
    const { ask } = await scriptedModel([moved], { provider: 'anthropic', apiKey: 'sk-own-0123456789' });
    expect((await rejection(ask())).message).to.include('redirects to');
    expect(elsewhere.requests).to.deep.equal([]);
  });
});

describe('a fallback model', () => {
  it('takes over with its own key once the retries are spent, and keeps the conversation', async () => {
    const second = await startModel(['One', 'Two']);
    const profiles = { spare: { baseUrl: second.url, model: 'spare-model', contextWindow: 9000 } };
    const config = { apiKey: 'sk-first-0123456789', fallback: 'spare', profiles, retry: { max: 1 } };
    const { ask, events, model, server } = await scriptedModel([httpError(503), httpError(503)], config);
    expect((await ask()).model).to.equal('spare-model');
    expect((await ask()).message.text).to.equal('Two');
    expect(events.find((event) => event.type === 'fallback')).to.include({
      from: 'scripted',
      to: 'spare-model',
    });
    expect([model.id, model.contextWindow, server.requests.length]).to.deep.equal(['spare-model', 9000, 2]);
    expect(second.received[0].headers).not.to.have.property('authorization');
  });

  it('may be another model at the same endpoint', async () => {
    const { ask, server } = await scriptedModel([httpError(429), 'Hi'], {
      apiKey: 'sk-first-0123456789',
      fallback: 'smaller',
      retry: { max: 0 },
    });
    await ask();
    expect(server.requests.map((request) => request.model)).to.deep.equal(['scripted', 'smaller']);
    expect(server.received[1].headers.authorization).to.equal('Bearer sk-first-0123456789');
  });

  it('hides neither a refused key nor an overflow', async () => {
    const { ask } = await scriptedModel([httpError(401), OVERFLOW], { fallback: 'smaller' });
    expect([(await rejection(ask())).kind, (await rejection(ask())).kind]).to.deep.equal([
      'auth',
      'overflow',
    ]);
  });
});

describe('proxy variables', () => {
  /** Whether a request went through a proxy. The IPv6 spelling of the server's address counts as elsewhere. */
  async function isProxied(host, variablesFor) {
    const server = await startModel(['Hi']);
    const { port } = new URL(server.url);
    const sockets: any[] = [];
    const proxy = createServer().on('connect', (_request, client) => {
      const upstream = connect(Number(port), '127.0.0.1');
      sockets.push(client, upstream);
      for (const socket of [client, upstream]) socket.on('error', () => socket.destroy());
      client.write('HTTP/1.1 200 OK\r\n\r\n');
      client.pipe(upstream).pipe(client);
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    try {
      const variables = variablesFor(`127.0.0.1:${(proxy.address() as any).port}`);
      const user = newUser({}, { ...server.env, MOSS_BASE_URL: `http://${host}:${port}/v1`, ...variables });
      const result = await user.moss(['doctor', '--online']);
      expect(result.stdout).to.include('scripted answered');
      return sockets.length > 0;
    } finally {
      for (const socket of sockets) socket.destroy();
      proxy.close();
    }
  }

  it('are heeded in either letter case, with or without a scheme', async () => {
    expect(await isProxied('[::ffff:127.0.0.1]', (at) => ({ HTTP_PROXY: `http://${at}` }))).to.equal(true);
    expect(await isProxied('[::ffff:127.0.0.1]', (at) => ({ all_proxy: at }))).to.equal(true);
  });

  it('are not heeded for what NO_PROXY names', async () => {
    expect(await isProxied('[::ffff:127.0.0.1]', (at) => ({ HTTP_PROXY: at, NO_PROXY: '*' }))).to.equal(
      false,
    );
  });

  it('never come between moss and a model on this machine', async () => {
    expect(await isProxied('127.0.0.1', (at) => ({ HTTP_PROXY: `http://${at}` }))).to.equal(false);
  });
});
