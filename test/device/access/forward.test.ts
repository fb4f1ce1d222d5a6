import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, get } from 'node:http';
import { connect, createServer as createTcpServer } from 'node:net';
import { buffer, text } from 'node:stream/consumers';
import { expect } from 'chai';
import { newUser } from '../../support/moss.ts';
import { needs } from '../../support/programs.ts';
import { closedPort, listen, startSshd } from '../../support/sshd.ts';
import { waitFor } from '../../support/wait.ts';

describe('device forward, where sshd forwards nothing', () => {
  const user = newUser();
  const frame = randomBytes(50_000);
  const held: any[] = [];
  let watchers = 0;
  const web = createServer((request, response) => {
    if (request.url === '/held') {
      if (held.push(response) === 30) for (const each of held) each.end('all');
      return;
    }
    if (request.url !== '/stream') return void response.end(request.url);
    watchers++;
    response.writeHead(200, { 'content-type': 'multipart/x-mixed-replace; boundary=f' });
    const next = () => {
      while (response.write(frame));
    };
    response.on('drain', next).on('close', () => watchers--);
    next();
  });
  const echo = createTcpServer({ allowHalfOpen: true }, (socket) =>
    socket.on('error', () => {}).pipe(socket),
  );
  let sshd, running, webPort, ports;
  const open = async (path) =>
    (
      await once(
        get({ host: '127.0.0.1', port: ports[0], path, agent: false }).on('error', () => {}),
        'response',
      )
    )[0];

  before(async function () {
    needs(this, 'sshd');
    sshd = await startSshd({ config: ['DisableForwarding yes', 'MaxSessions 2'] });
    sshd.addTo(user);
    const remote = [(webPort = await listen(web)), await listen(echo), await closedPort()];
    running = user.start(['device', 'forward', 'board', ...remote.map((port) => `0:${port}`)]);
    await waitFor('the ports', () => {
      ports = [...running.output.stdout.matchAll(/127\.0\.0\.1:(\d+)/g)].map(([, port]) => Number(port));
      return ports.length === remote.length && running.output.stderr.includes('Ctrl+C');
    });
  });
  after(async () => {
    running?.child.kill('SIGKILL');
    web.close().closeAllConnections();
    echo.close();
    await sshd?.stop();
  });

  it('serves many connections at once, beside an endless stream that nobody reads', async () => {
    const stream = await open('/stream');
    const pages = await Promise.all(Array.from({ length: 30 }, () => open('/held').then(text)));
    expect(pages).to.deep.equal(Array(30).fill('all'));
    let bytes = 0;
    for await (const chunk of stream) if ((bytes += chunk.length) > 10e6) break;
    expect(bytes).to.be.above(10e6);
    await waitFor('the server to see its viewer leave', () => watchers === 0);
  });

  it('carries bytes whole, also after one direction has ended', async () => {
    const sent = randomBytes(2e6);
    const socket = connect({ host: '127.0.0.1', port: ports[1], allowHalfOpen: true }).end(sent);
    expect((await buffer(socket)).equals(sent)).to.equal(true);
  });

  it('says when nothing listens on the board', async () => {
    const socket = connect(ports[2], '127.0.0.1').on('error', () => {});
    await waitFor(
      'a warning',
      () => running.output.stderr.includes('Nothing listens on port') && socket.resume().destroyed,
    );
  });

  it('listens on loopback only', function () {
    if (process.platform !== 'linux') this.skip();
    const port = ports[0].toString(16).toUpperCase().padStart(4, '0');
    const listening = readFileSync('/proc/net/tcp', 'utf8').match(
      new RegExp(`\\w+(?=:${port} 0+:0000 0A)`, 'g'),
    );
    expect(listening).to.deep.equal(['0100007F']);
  });

  it('outlives a dropped link, and serves what came meanwhile', async () => {
    const stream = (await open('/stream')).resume();
    const broken = once(stream, 'error');
    sshd.cable.unplug();
    await broken;
    await waitFor('a notice', () => running.output.stderr.includes('is down'));
    const waiting = open('/later').then(text);
    sshd.cable.restore();
    expect(await waiting).to.equal('/later');
    await waitFor('the old stream to be let go', () => watchers === 0);
  });

  it('refuses a port that is taken, and ends at Ctrl+C', async () => {
    const taken = await user.moss(['device', 'forward', 'local', `${ports[0]}:${webPort}`]);
    expect(taken).to.include({ code: 2 }).and.property('stderr').contain('it is in use');
    (await open('/stream')).on('error', () => {}).resume();
    running.child.kill('SIGINT');
    expect((await running.done).code).to.equal(0);
  });
});
