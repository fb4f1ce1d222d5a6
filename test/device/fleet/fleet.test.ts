import { createServer } from 'node:net';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { expect } from 'chai';
import { mapDevices } from '../../../host/device/fleet/each.ts';
import { PROBE_NAMES } from '../../../host/device/fleet/probes.ts';
import { newUser } from '../../support/moss.ts';
import { needs } from '../../support/programs.ts';
import { scratch, writeFiles } from '../../support/scratch.ts';
import { closedPort, listen, startSshd } from '../../support/sshd.ts';
import { failureOf } from '../../support/tree.ts';

describe('work on many devices', () => {
  const ids = 'abcdefgh'.split('');

  it('stays within its bound, and keeps the order asked and each failure', async () => {
    let [running, most] = [0, 0];
    const work = async (id) => {
      most = Math.max(most, ++running);
      for (let turn = ids.indexOf(id); turn < ids.length; turn++) await setImmediate();
      running--;
      if (id === 'c') throw new Error('dead');
      return id.toUpperCase();
    };
    const results: any[] = await mapDevices(ids, work, { concurrency: 3 });
    expect(most).to.equal(3);
    expect(results.map(({ data, error }) => data ?? error.message).join()).to.equal('A,B,dead,D,E,F,G,H');
  });

  it('draws no warning from Node, however many listen for the interruption', async () => {
    const [{ signal }, warnings] = [new AbortController(), []];
    const keep = (warning) => warnings.push(warning.name);
    process.on('warning', keep);
    await mapDevices([...ids, ...ids], async () => signal.addEventListener('abort', () => {}), { signal });
    await setImmediate();
    process.off('warning', keep);
    expect(warnings).not.to.include('MaxListenersExceededWarning');
  });

  it('starts no more once it is interrupted', async () => {
    const [stop, begun] = [new AbortController(), []];
    const work = async (id) => begun.push(id) === 2 && stop.abort();
    expect(await failureOf(mapDevices(ids, work, { concurrency: 1, signal: stop.signal }))).to.have.property(
      'name',
      'AbortError',
    );
    expect(begun).to.eql(['a', 'b']);
  });
});

describe('device fleet, over SSH', () => {
  const user = newUser();
  const ids = Array.from({ length: 20 }, (_, index) => `b${index}`);
  const fleet = (...args) => ['device', 'fleet', ...args];
  let sshd;

  before(async function () {
    needs(this, 'sshd');
    sshd = await startSshd();
    for (const [index, id] of ids.entries()) {
      const labels = { site: index < 2 ? 'lab' : 'field' };
      const port = id === 'b7' ? await closedPort() : sshd.directPort;
      sshd.addTo(user, id, { agentDir: join(sshd.home, id), labels, port });
    }
  });
  after(() => sshd?.stop());

  it('reports all of 20 separate agents, one of them unreachable', async function () {
    this.timeout(150_000);
    const args = fleet('info', '--timeout', '2m', '--concurrency', '6');
    const { code, value } = await user.json(args, { env: { MOSS_SSH_TIMEOUT: '1m' } });
    expect(value.devices.map(({ id }) => id)).to.eql(ids);
    const [dead, ...alsoDead] = value.devices.filter(({ ok }) => !ok);
    expect(alsoDead).to.eql([]);
    expect(dead).to.have.all.keys('id', 'ok', 'error').and.include({ id: 'b7' });
    expect(new Set(value.devices.flatMap(({ data }) => data?.agent.pid ?? [])).size).to.equal(19);
    expect(code).to.equal(10);
  });

  it('shows each probe as a table, for the boards with a label', async () => {
    writeFiles(sshd.home, { 'note.txt': '\x1b[31m你好\n' });
    const paths = { file_read: ['note.txt'], file_list: ['--path', '~'] };
    const shows = {
      info: /b1 .*x64|arm/,
      resources: /b1 +\d+% .* of /,
      temperature: /HOTTEST/,
      processes: /b1 +\d+ /,
      network: /b1 +lo .*127\.0\.0\.1/,
      cameras: /DRIVER/,
      robotics: /HOBOT_DNN/,
      file_read: /b1 +你好/,
      file_list: /b1 +644 +12 B +note\.txt/,
    };
    await mapDevices(
      PROBE_NAMES,
      async (name) => {
        const { code, stdout, all } = await user.moss(
          fleet(name, ...(paths[name] ?? []), '--label', 'site=lab'),
        );
        expect(code, all).to.equal(0);
        expect(stdout).to.match(shows[name]).and.not.include('\x1b');
        expect([...new Set(stdout.match(/^\S+/gm))]).to.eql(['DEVICE', 'b0', 'b1']);
      },
      { concurrency: 3 },
    ).then((results: any[]) =>
      expect(results.filter(({ ok }) => !ok).map(({ error }) => error.message)).to.eql([]),
    );
  });

  it('gives a silent board its time-out and a row', async () => {
    const silent = createServer((socket) => socket.on('error', () => {}).resume());
    const other = newUser();
    sshd.addTo(other, 'silent', { port: await listen(silent) });
    const { code, stdout } = await other.moss(fleet('info', '--timeout', '300ms'), {
      env: { MOSS_SSH_TIMEOUT: '10m' },
    });
    silent.close();
    expect(stdout).to.match(/^silent +error: silent did not answer within 300ms/m);
    expect(code).to.equal(10);
  });

  it('keeps the order asked, and exits 1 for a file that is missing', async () => {
    const missing = join(scratch(), 'nope');
    const { code, value } = await user.json(fleet('file_read', missing, '--devices', 'b1,b0'));
    const error = `Cannot read ${missing}: no such file or directory.`;
    expect(value).to.eql({ devices: ['b1', 'b0'].map((id) => ({ id, ok: false, error })) });
    expect(code).to.equal(1);
  });

  it('refuses bad input with exit 2', async () => {
    const refusals = [
      [['temprature'], 'Did you mean "temperature"'],
      [['file_read'], 'needs a path'],
      [['info', 'b0'], 'takes no path'],
      [['info', '--label', 'site=moon'], 'No device is labelled'],
    ] as const;
    await Promise.all(
      refusals.map(async ([args, message]) => {
        const { code, stderr } = await user.moss(fleet(...args));
        expect([code, stderr.includes(message)], stderr).to.eql([2, true]);
      }),
    );
  });
});
