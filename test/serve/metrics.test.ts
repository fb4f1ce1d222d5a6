import { spawnSync } from 'node:child_process';
import { expect } from 'chai';
import { metricsText } from '../../host/app/device/metrics-text.ts';
import { parseAddress } from '../../host/app/device/metrics.ts';
import { newUser } from '../support/moss.ts';
import { findProgram, needs } from '../support/programs.ts';
import { closedPort, startSshd } from '../support/sshd.ts';
import { waitFor } from '../support/wait.ts';

function expectValid(text) {
  const { status, stderr } = spawnSync(findProgram('promtool'), ['check', 'metrics'], {
    input: text,
    encoding: 'utf8',
  });
  expect([status, stderr]).to.eql([0, '']);
}

describe('device fleet metrics', () => {
  it('listens on loopback unless a host is named', () => {
    for (const text of ['9100', ':9100', ' 127.0.0.1:9100'])
      expect(parseAddress(text)).to.eql({ host: '127.0.0.1', port: 9100 });
    expect(parseAddress('[::1]:1')).to.eql({ host: '::1', port: 1 });
    for (const text of ['', 'host', '70000', '::1:80'])
      expect(() => parseAddress(text)).to.throw('not an address');
  });

  it("keeps a board's and a user's text inside its label, and has no series for a missing sensor", function () {
    needs(this, 'promtool');
    const vitals: any = {
      info: { model: 'x"} 1\nevil{a="\\', profile: 'rdk-x5', os: '', kernel: '', arch: '', uptimeMs: 1 },
      resources: {
        cpuPercent: null,
        load: [0],
        memoryBytes: 2,
        memoryAvailableBytes: 1,
        disks: [],
        accelerators: { bpu: 41 },
      },
      temperature: { sensors: [50, 60].map((celsius) => ({ name: 'acpitz', celsius })), throttled: true },
    };
    const text = metricsText([
      { id: '板子', labels: { 'Rack-Row': '"1"', 位置: '一楼', device: 'x' }, vitals },
    ]);
    expectValid(text);
    expect(text).to.include('moss_device_accelerator_usage_ratio{device="板子",kind="bpu"} 0.41\n');
    expect(text).to.include('sensor="acpitz #2"} 60').and.include('moss_device_throttled{device="板子"} 1');
    expect(text).not.to.match(/^evil|cpu_usage/m);
  });

  it('serves what promtool accepts over lasting links, and follows a board down and up again', async function () {
    needs(this, 'sshd', 'promtool');
    const [sshd, user] = [await startSshd(), newUser()];
    sshd.addTo(user, 'live', { labels: { site: 'lab' } });
    sshd.addTo(user, 'dead', { port: await closedPort() });
    const server = user.start(['device', 'fleet', 'metrics', '--listen', '0', '--timeout', '30s']);
    try {
      const url = await waitFor(
        'the address',
        () => /http:\/\/127\.0\.0\.1:\S+/.exec(server.output.stdout)?.[0],
      );
      // While promtool holds this process up, the server may close a connection that is kept.
      const scrape = async () => (await fetch(url, { headers: { connection: 'close' } })).text();
      const dialled = sshd.cable.connections;
      const text = await scrape();
      expectValid(text);
      expect(text).to.include('moss_device_up{device="live"} 1\nmoss_device_up{device="dead"} 0\n');
      expect(text)
        .to.match(/^moss_device_memory_size_bytes{device="live"} \d+$/m)
        .and.include('label_site="lab"');
      expect(sshd.cable.connections).to.equal(dialled);

      sshd.cable.unplug();
      expect(await scrape())
        .to.include('up{device="live"} 0')
        .and.not.include('memory_size_bytes');
      sshd.cable.restore();
      await waitFor('the board to be back', async () => (await scrape()).includes('up{device="live"} 1'));

      const [taken, once] = await Promise.all([
        user.moss(['device', 'fleet', 'metrics', '--listen', new URL(url).port]),
        user.moss(['device', 'fleet', 'metrics', '--timeout', '30s']),
      ]);
      expect([taken.code, once.code], taken.all + once.all).to.eql([2, 10]);
      expectValid(once.stdout);
    } finally {
      server.child.kill();
      await server.done;
      await sshd.stop();
    }
    expect((await server.done).code).to.equal(0);
  });
});
