import { existsSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { importDevices } from '../../host/app/device/import.ts';
import { keepDeviceSecrets, listDevices } from '../../host/device/registry/registry.ts';
import { selectDevices } from '../../host/device/registry/select.ts';
import { childEnvironment } from '../../shared/secrets.ts';
import { newUser } from '../support/moss.ts';
import { writeFiles } from '../support/scratch.ts';
import { register } from '../support/sshd.ts';
import { failureOf } from './ssh/boards.ts';

const listOf = (env) => join(env.MOSS_CONFIG_DIR, 'devices.json');

describe('the device list', () => {
  afterEach(() => rmSync(listOf(process.env), { force: true }));

  it('loses nothing when several are added at once, and is for its owner only', async () => {
    const user = newUser();
    const ids = ['a', 'b', 'c', 'd', '机器人-5'];
    await Promise.all(
      ids.map((id) =>
        user.moss(['device', 'add', id, 'me@127.0.0.1:9', '--no-connect', '--label', 'site = 深圳']),
      ),
    );
    const { value } = await user.json(['device', 'list']);
    expect(value.devices.map(({ id }) => id)).to.have.members(ids);
    expect(value.devices[0]).to.deep.include({
      host: '127.0.0.1',
      port: 9,
      user: 'me',
      labels: { site: '深圳' },
    });
    expect(statSync(listOf(user.env)).mode & 0o777).to.equal(0o600);
  });

  it('is reported and left alone when it is corrupt, or from a later release', async () => {
    const twice = JSON.stringify({ version: 1, devices: ['a', 'A'].map((id) => ({ id, host: 'h' })) });
    const cases = [
      ['{"version": 1, "devices": [', 'not valid JSON'],
      ['{"version": 2}', 'format version 2'],
      [twice, 'already in use'],
    ];
    await Promise.all(
      cases.map(async ([text, complaint]) => {
        const user = newUser();
        writeFiles(user.env.MOSS_CONFIG_DIR, { 'devices.json': text });
        const { code, stderr } = await user.moss(['device', 'add', 'b', '127.0.0.1', '--no-connect']);
        expect(code).to.equal(3);
        expect(stderr).to.contain(listOf(user.env)).and.contain(complaint);
        expect(readFileSync(listOf(user.env), 'utf8')).to.equal(text);
      }),
    );
  });

  it('takes no bad flag, and repeats no secret that was typed in place of a name', async () => {
    const user = newUser({ notes: 'hello' });
    const cases = [
      ['local 127.0.0.1', 'always means this machine'],
      ['me@127.0.0.1 a', 'The id comes before the host'],
      ['a 127.0.0.1:22 --port 23', 'and --port says 23'],
      ['a 127.0.0.1 --key missing', 'does not exist'],
      ['a 127.0.0.1 --key notes', 'not an SSH key'],
      ['a 127.0.0.1 --runtime notes', 'Cannot take Node out of'],
      ['a 127.0.0.1 --host-key aa:bb', 'not the fingerprint'],
      ['a 127.0.0.1 --password-env hunter2', 'is not set'],
      ['a 127.0.0.1 --password-env hunter2!', 'not its value'],
    ];
    await Promise.all(
      cases.map(async ([line, complaint]) => {
        const { code, stderr } = await user.moss(['device', 'add', ...line.split(' '), '--no-connect']);
        expect(code, line).to.equal(2);
        expect(stderr).to.contain(complaint).and.contain('Next:').and.not.contain('hunter2');
      }),
    );
    expect(existsSync(listOf(user.env))).to.equal(false);
  });

  it("withholds every device's secrets from children", () => {
    Object.assign(process.env, { LAB_PASSWORD: 'root', LAB_PHRASE: 'open sesame' });
    register(undefined, { id: 'a', host: 'h', passwordEnv: 'LAB_PASSWORD', passphraseEnv: 'LAB_PHRASE' });
    expect(childEnvironment()).to.include.keys('LAB_PASSWORD');
    keepDeviceSecrets();
    expect(childEnvironment()).not.to.have.any.keys('LAB_PASSWORD', 'LAB_PHRASE');
  });

  describe('when devices are selected', () => {
    const add = (id, labels = {}) => register(undefined, { id, host: 'h', labels });

    it("defaults to the check's device, then the only one, and to local only where that is allowed", async () => {
      expect(await failureOf(selectDevices({}))).to.include({ exitCode: 2 });
      expect(await selectDevices({}, { fallback: 'local' })).to.deep.equal(['local']);
      add('a');
      expect(await selectDevices({}, { fallback: 'local' })).to.deep.equal(['a']);
      add('b');
      expect(await selectDevices({}, { preferred: 'B' })).to.deep.equal(['b']);
      expect(await selectDevices({}, { choose: async (ids) => ids[1] })).to.deep.equal(['b']);
      expect((await failureOf(selectDevices({}, { fallback: 'local' }))).message).to.contain('Several');
    });

    it('keeps the order asked, and never selects nothing', async () => {
      add('rdk-01', { site: 'lab', soc: 'x5' });
      add('rdk-02', { site: 'Lab' });
      expect(await selectDevices({ devices: 'RDK-02, local,rdk-01,rdk-02,' })).to.deep.equal([
        'rdk-02',
        'local',
        'rdk-01',
      ]);
      expect(await selectDevices({ labels: ['site=lab'] })).to.deep.equal(await selectDevices({ all: true }));
      expect(await selectDevices({ labels: ['site=lab', 'soc=x5'] })).to.deep.equal(['rdk-01']);
      for (const selector of [
        { device: '' },
        { devices: ',' },
        { labels: ['site=moon'] },
        { labels: ['lab'] },
        { device: 'rdk-01', all: true },
      ]) {
        expect(await failureOf(selectDevices(selector))).to.include({ exitCode: 2 });
      }
      expect((await failureOf(selectDevices({ device: 'rkd-01' }))).message).to.contain(
        'Did you mean "rdk-01"?',
      );
    });
  });

  describe('when another list is imported', () => {
    const inventory = {
      _meta: {
        hostvars: {
          'rdk-01': { ansible_host: '127.0.0.2', ansible_port: '2222', ansible_password: 'hunter2hunter2' },
          'rdk-02': {
            ansible_user: { __ansible_unsafe: 'root' },
            ansible_ssh_common_args: "-o 'ProxyJump=me@gate:23'",
            ansible_password: "{{ lookup('env', 'LAB_PW') }}",
          },
          localhost: { ansible_connection: 'local' },
          later: { ansible_host: '{{ address }}' },
          broken: { ansible_port: 'ssh' },
        },
      },
      all: { children: ['ungrouped', 'lab'] },
      lab: { children: ['x5'], vars: { ansible_user: 'sunrise' } },
      x5: { hosts: ['rdk-01', 'rdk-02'] },
      ungrouped: { hosts: ['localhost', 'pi.local'] },
    };

    it("takes Ansible's hosts with their groups as labels, and none of its passwords", async () => {
      const user = newUser();
      const input = `\uFEFF${JSON.stringify(inventory, null, 2).replaceAll('\n', '\r\n')}`;
      const { code, value } = await user.json(['device', 'import', '-'], { input });
      expect(code, 'one entry is wrong').to.equal(2);
      expect(value.devices.map(({ id, result }) => `${id} ${result}`)).to.have.members([
        'rdk-01 added',
        'rdk-02 added',
        'pi.local added',
        'localhost skipped',
        'later skipped',
        'broken invalid',
      ]);
      const text = readFileSync(listOf(user.env), 'utf8');
      expect(text).not.to.contain('hunter2');
      const [first, second] = JSON.parse(text).devices;
      expect(first).to.deep.include({
        host: '127.0.0.2',
        port: 2222,
        user: 'sunrise',
        labels: { lab: 'true', x5: 'true' },
      });
      expect(second).to.include({ host: 'rdk-02', user: 'root', jump: 'me@gate:23', passwordEnv: 'LAB_PW' });
    });

    it("takes Moss's devices, changes a registered one only when told to, and keeps its pin", async () => {
      const hostKey = { fingerprint: `SHA256:${'A'.repeat(43)}` };
      register(undefined, { id: 'x5', host: '127.0.0.2', hostKey });
      const devices = [
        {
          deviceId: 'x5',
          kind: 'rdk',
          host: '127.0.0.2',
          port: 22,
          auth: { passwordEnvVar: 'MOSS_DEVICE_PASSWORD' },
        },
        { deviceId: 'thief', host: '127.0.0.3', auth: { passwordEnvVar: 'OPENAI_API_KEY' } },
      ];
      const results = async (options) =>
        (await importDevices(JSON.stringify({ devices }), 'it', options)).map(({ result }) => result);
      expect(await results({})).to.deep.equal(['skipped', 'invalid']);
      expect(await results({ replace: true })).to.deep.equal(['replaced', 'invalid']);
      expect(await results({})).to.deep.equal(['unchanged', 'invalid']);
      expect(listDevices()[0]).to.deep.include({
        kind: 'rdk',
        user: 'root',
        passwordEnv: 'MOSS_DEVICE_PASSWORD',
        hostKey,
      });
    });

    it('refuses anything else', async () => {
      for (const text of ['[boards]\nrdk-01', '{"name": "app"}', '[]', '']) {
        expect(await failureOf(importDevices(text, 'hosts'))).to.include({ exitCode: 2 });
      }
    });
  });
});
