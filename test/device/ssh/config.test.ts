// ~/.ssh/config, held to what the real `ssh -G` makes of it. That connects to nothing.
import { spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'chai';
import fc from 'fast-check';
import { settingsFor } from '../../../host/device/ssh/config.ts';
import { routeTo } from '../../../host/device/ssh/route.ts';
import { needs } from '../../support/programs.ts';
import { writeFiles } from '../../support/scratch.ts';
import { USER } from '../../support/sshd.ts';

const folder = () => join(homedir(), '.ssh');

function bySsh({ host, user, port }: any) {
  const flags = [...(user ? ['-l', user] : []), ...(port ? ['-p', String(port)] : [])];
  const ssh = spawnSync('ssh', ['-G', '-F', join(folder(), 'config'), ...flags, host], { encoding: 'utf8' });
  expect(ssh.status, ssh.stderr).to.equal(0);
  const all = (name) =>
    [...ssh.stdout.matchAll(new RegExp(`^${name} (.*)$`, 'gm'))].map(([, value]) => value);
  const [known] = all('userknownhostsfile');
  return {
    host: all('hostname')[0],
    user: all('user')[0],
    port: Number(all('port')[0]),
    keys: all('identityfile').filter((path) => !path.startsWith('~/.ssh/id_')),
    usesFilesOnly: all('identitiesonly')[0] === 'yes',
    agent: all('identityagent')[0],
    known: known.endsWith('known_hosts2') ? 'usual' : known,
    keyAlias: all('hostkeyalias')[0],
    jump: all('proxyjump')[0],
    command: all('proxycommand')[0],
  };
}

function byMoss(address: any) {
  const settings = settingsFor(address);
  const proxy = (name) => settings.get(name)?.find((value) => value !== 'none');
  const { board } = routeTo({ id: 'board', jump: 'none', ...address });
  const known = board.knownHostsFiles.join(' ') || 'none';
  return {
    host: board.host.toLowerCase(),
    user: board.user,
    port: board.port,
    keys: settings.get('identityfile') ?? [],
    usesFilesOnly: board.usesFilesOnly,
    agent: settings.has('identityagent') ? (board.agentSocket ?? 'none') : undefined,
    known: known.endsWith('known_hosts2') ? 'usual' : known,
    keyAlias: settings.get('hostkeyalias')?.[0].toLowerCase(),
    jump: proxy('proxyjump'),
    command: proxy('proxycommand'),
  };
}

function agreed(files, address: any = { host: 'pi' }) {
  writeFiles(folder(), files);
  const read = byMoss(address);
  expect(read).to.deep.equal(bySsh(address));
  return read;
}

const VALUES = {
  HostName: ['gate', 'Pi.Lab', '%h.lab', '10.0.0.7', '"rdk"'],
  User: ['root', 'sunrise', '"root" # why', "'ci'"],
  Port: ['22', '2200', '"23"'],
  IdentityFile: [
    '/k/a',
    '"/k/b c"',
    "'/k/d e'",
    String.raw`/k/f\ g`,
    String.raw`/k/\"h\\i\j`,
    '/k/#x',
    '/k/密 # 钥',
  ],
  IdentitiesOnly: ['yes', 'no', 'True'],
  IdentityAgent: ['none', '/a/%h-%p-%r', '${MOSS_TEST_FOLDER}/x', '"/a b/%n.%u.%i.%%"', '/a/%l/%L/%k'],
  UserKnownHostsFile: ['/h/a /h/b', '/h/%k', '${MOSS_TEST_FOLDER}/%h', '/dev/null', 'none'],
  HostKeyAlias: ['one', 'Two'],
  ProxyJump: ['none', 'door', 'me@door:2222', 'a,b'],
  ProxyCommand: ['none', 'nc %h %p', `sh -c "nc '%h' %p" # stays`],
  Compression: ['yes'],
};

function configs() {
  const some = (values, most) => fc.array(fc.constantFrom(...values), { minLength: 1, maxLength: most });
  const hosts = some(
    ['*', '*', 'pi', 'PI', 'p?', 'rdk*', '*.lab', 'Pi.Lab', 'gate', '10.*', '!pi', '!*.lab'],
    3,
  );
  const users = some(['root', 'sun*', USER, '!root', '*', 'ROOT'], 2);
  const criterion = fc.tuple(
    fc.constantFrom('', '', '!'),
    fc.oneof(
      fc
        .tuple(fc.constantFrom('host ', 'Host=', 'originalhost '), hosts)
        .map(([name, list]) => name + list.join()),
      fc.tuple(fc.constantFrom('user ', 'localuser '), users).map(([name, list]) => name + list.join()),
      fc.constantFrom('final', 'canonical'),
    ),
  );
  const section = fc.oneof(
    hosts.map((list) => ['Host', list.join(' ')]),
    fc
      .array(criterion, { minLength: 1, maxLength: 2 })
      .map((all) => ['Match', all.map((each) => each.join('')).join(' ')]),
    fc.constant(['Match', 'all']),
  );
  const setting = fc.constantFrom(
    ...Object.entries(VALUES).flatMap(([name, values]) => values.map((value) => [name, value])),
  );
  const file = (...includes) => {
    const include = includes.map((name) => fc.constant(['Include', join(folder(), name)]));
    const line = fc
      .tuple(
        fc.oneof({ arbitrary: section, weight: 4 }, { arbitrary: setting, weight: 9 }, ...include),
        fc.constantFrom('', '  ', '\t', '# a comment\n'),
        fc.constantFrom('toString', 'toLowerCase', 'toUpperCase'),
        fc.constantFrom(' ', '\t', '=', ' = '),
        fc.constantFrom('\n', '\r\n', ' \n\n'),
      )
      .map(
        ([[name, value], start, spell, between, end]: any) => start + name[spell]() + between + value + end,
      );
    return fc.array(line, { maxLength: 24, size: 'max' }).map((lines) => lines.join(''));
  };
  return fc.record({
    config: file('d/*.conf', 'd/[b-c].conf'),
    'd/a.conf': file('d/b.conf', 'absent'),
    'd/b.conf': file(),
  });
}

describe('~/.ssh/config is read as ssh -G reads it', () => {
  before(function () {
    needs(this, 'ssh');
    process.env.MOSS_TEST_FOLDER = '/run/me';
  });
  after(() => {
    delete process.env.MOSS_TEST_FOLDER;
    rmSync(folder(), { recursive: true, force: true });
  });

  it('for any sections, includes, quotes and letter case', () => {
    const address = fc.record({
      host: fc.constantFrom('pi', 'PI', 'rdk-01', 'gate'),
      user: fc.constantFrom(undefined, undefined, 'root'),
      port: fc.constantFrom(undefined, undefined, 2022),
    });
    const property = fc.property(configs(), address, (files, each) => void agreed(files, each));
    fc.assert(property, { numRuns: Number(process.env.RUNS ?? 50) });
  });

  it("lets a host's own ProxyCommand, or its none, win over a later ProxyJump", () => {
    for (const command of ['nc %h %p', 'none']) {
      agreed({ config: `Host pi\n ProxyCommand ${command}\nHost *\n ProxyJump gate\n` });
      expect(routeTo({ id: 'board', host: 'pi' } as any).jumps).to.deep.equal([]);
    }
  });

  it("fills in a ProxyJump's tokens, which ssh does only when it connects", () => {
    agreed({ config: 'Host pi\n User ada\n ProxyJump %r@%n-gate\n' });
    const [jump] = routeTo({ id: 'board', host: 'pi' } as any).jumps;
    expect(jump).to.include({ user: 'ada', host: 'pi-gate' });
  });

  it('holds Match user against the user on the board', () => {
    const config = 'Match user sunrise\n Port 2200\n';
    expect(agreed({ config }, { host: 'pi', user: 'sunrise' }).port).to.equal(2200);
    expect(agreed({ config: `Match user ${USER}\n Port 2200\n` }, { host: 'pi', user: 'x' }).port).to.equal(
      22,
    );
  });

  it('takes Match !host', () => {
    expect(agreed({ config: 'Match !host gate\n Port 2200\n' }).port).to.equal(2200);
  });

  it('holds Match host against a Hostname in any letter case', () => {
    expect(agreed({ config: 'Host pi\n Hostname pi.lab\nMatch host *.lab\n Port 2200\n' }).port).to.equal(
      2200,
    );
  });

  it('fills in ${VAR}', () => {
    expect(agreed({ config: 'IdentityAgent ${MOSS_TEST_FOLDER}/x\n' }).agent).to.equal('/run/me/x');
  });

  it('takes single quotes and escaped spaces out of paths', () => {
    const config = "IdentityFile '/my keys/a'\nIdentityFile /my\\ keys/b\n";
    expect(agreed({ config }).keys).to.deep.equal(['/my keys/a', '/my keys/b']);
  });

  it('but runs no Match exec, and names the line that it cannot read', () => {
    writeFiles(folder(), { config: 'Match exec true\n Port 1\nMatch !exec true\n Port 2\n' });
    expect(byMoss({ host: 'pi' }).port).to.equal(22);
    writeFiles(folder(), { config: 'Host pi\n IdentityFile "/a\n' });
    expect(() => byMoss({ host: 'pi' })).to.throw('config:2: a quote is not closed');
  });
});
