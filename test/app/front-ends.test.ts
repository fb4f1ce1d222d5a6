// The command line, the terminal, the SDK and the MCP server call the same operations. The board is `local`.
import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect } from 'chai';
import { findRun } from '../../host/ledger/store.ts';
import { chatUser } from '../support/chat.ts';
import { initRepository } from '../support/git.ts';
import { RECORD, recorded, write } from '../support/extensions.ts';
import { MOSS, newUser, ROOT } from '../support/moss.ts';
import { scratch, writeFiles } from '../support/scratch.ts';
import { waitFor } from '../support/wait.ts';

const CHECK = { 'c.yaml': 'run: echo MOSS metric depth=3\nexpect: [depth < 2]\n' };
const typed = (user, line) => user.moss([], { input: `${line}\n` });
const latest = (user, kind) => findRun(user.workspace, 'latest', { kind: [kind] }).record;

function program(user, code) {
  const source = `import * as moss from '${pathToFileURL(join(ROOT, 'dist/index.js')).href}'; ${code}`;
  return promisify(execFile)(process.execPath, ['--input-type=module', '-e', source], {
    cwd: user.workspace,
    env: user.env,
  });
}

async function served(user, flags, name, input = {}) {
  const client = new Client({ name: 'test', version: '1' });
  const args = [MOSS, 'mcp', 'serve', '--device', 'local', ...flags];
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args, env: user.env, cwd: user.workspace }),
  );
  return client.callTool({ name, arguments: input }).finally(() => client.close());
}

function hookedUser() {
  const user = newUser(CHECK);
  const hooks = { Verdict: [{ command: RECORD }] };
  writeFiles(user.env.MOSS_CONFIG_DIR, { 'config.json': JSON.stringify({ hooks }) });
  return user;
}

function expectOneVerdictHook(user) {
  const heard = recorded(user.workspace).map(({ verdict, record }) => ({ verdict, runId: record.runId }));
  expect(heard).to.deep.equal([{ verdict: 'fail', runId: latest(user, 'check').runId }]);
}

describe('every front end', () => {
  for (const [name, check] of Object.entries({
    'command line': (user) => user.moss(['check', 'c.yaml', '--device', 'local']),
    terminal: (user) => typed(user, '/check c.yaml --device local'),
    SDK: (user) => program(user, "await moss.check('c.yaml', { device: 'local' })"),
    'MCP server': (user) => served(user, ['--check', 'c.yaml'], 'device_measure'),
  })) {
    it(`fires the Verdict hook for a check: ${name}`, async () => {
      const user = hookedUser();
      await check(user);
      expectOneVerdictHook(user);
    });
  }

  const sweep = { sweep: { D: [1, 0] }, minimize: 'depth' };
  for (const [name, [check, authority]] of Object.entries({
    terminal: [(user) => typed(user, '/check d.yaml --device local --sweep D=1,0 --minimize depth'), 'user'],
    SDK: [
      (user) => program(user, `await moss.check('d.yaml', ${JSON.stringify({ device: 'local', ...sweep })})`),
      'user',
    ],
    // The client chose the variables, so the check is no longer the user's.
    'MCP server': [(user) => served(user, ['--check', 'd.yaml'], 'device_measure', sweep), 'model'],
  })) {
    it(`sweeps: ${name}`, async () => {
      const user = newUser({ 'd.yaml': 'run: echo MOSS metric depth=$D\nexpect: [depth < 2]\n' });
      await check(user);
      expect(latest(user, 'check')).to.include({ verdict: 'pass', authority });
      expect(latest(user, 'check').variants[1]).to.deep.include({ set: { D: '0' }, best: true });
    });
  }

  it("compares for an MCP client, and puts the revision's scripts to the policy too", async () => {
    // The stand-in for gpioset does not exist.
    const moves = `${join(scratch(), 'gpioset')} no-such-chip 0=1`;
    const check = 'deploy: app\nrun: sh run.sh\nexpect: [depth < 5]\n';
    const user = newUser({ 'c.yaml': check, 'app/run.sh': moves });
    const git = initRepository(user.workspace);
    writeFiles(user.workspace, { 'app/run.sh': 'echo MOSS metric depth=2' });
    git('commit', '--quiet', '--all', '-m', 'Stand still');
    writeFiles(user.workspace, { 'app/run.sh': 'echo MOSS metric depth=3' });
    const against = (baseline) =>
      served(user, ['--check', 'c.yaml'], 'device_measure', { baseline, repeat: 2 });
    expect((await against('HEAD~')).content[0].text).to.include('--trust-device');
    const { structuredContent, content } = await against('HEAD');
    expect(structuredContent, content[0].text).to.include({ verdict: 'fail', authority: 'user' });
    expect(structuredContent.comparison[0]).to.include({ change: 0.5, result: 'worse' });
  });

  // An MCP client has no way to detach or resume.
  for (const [name, [detach, resume]] of Object.entries({
    'command line': [
      (user) => user.moss(['check', 'c.yaml', '--device', 'local', '--detach']),
      (user) => user.moss(['task', 'resume']),
    ],
    terminal: [
      (user) => typed(user, '/check c.yaml --device local --detach'),
      (user) => typed(user, '/goal resume'),
    ],
    SDK: [
      (user) => program(user, "await moss.check('c.yaml', { device: 'local', detach: true })"),
      (user) => program(user, "await moss.resumeCheck('latest')"),
    ],
  })) {
    it(`detaches a check, and fires the Verdict hook when it is collected: ${name}`, async () => {
      const user = hookedUser();
      await detach(user);
      expect(recorded(user.workspace)).to.deep.equal([]);
      await resume(user);
      expectOneVerdictHook(user);
    });
  }

  const flags = ['--accept', 'true', '--holdout', 'false', '--deny', 'write_file'];
  const options = "{ accept: 'true', holdout: 'false' }";
  for (const [name, goal] of Object.entries({
    'command line': (user) => user.moss(['goal', 'x', ...flags]),
    terminal: (user) => typed(user, `/goal x ${flags.join(' ')}`),
    SDK: (user) =>
      program(user, `await (await moss.openAgent({ deny: ['write_file'] })).goal('x', ${options})`),
  })) {
    it(`holds a goal to a deny rule and to the holdout gate: ${name}`, async () => {
      const user = await chatUser([write('made.txt'), 'Done.']);
      await goal(user);
      const { verdict, gates } = latest(user, 'task');
      expect(verdict).to.equal('fail');
      expect(gates.map(({ gate }) => gate)).to.include('holdout');
      expect(user.results()).to.have.length(1);
      expect(user.read('made.txt')).to.equal(undefined);
    });
  }

  it('holds a measurement to a deny rule: MCP server', async () => {
    const user = hookedUser();
    const { isError } = await served(
      user,
      ['--check', 'c.yaml', '--deny', 'device_measure'],
      'device_measure',
    );
    expect({ isError, heard: recorded(user.workspace) }).to.deep.equal({ isError: true, heard: [] });
  });
});

describe('a slash command', () => {
  it('takes an inline check and a report, as `moss check` does', async () => {
    const user = newUser();
    const { code } = await typed(
      user,
      '/check --run "echo MOSS metric n=1" --expect "n < 2" --junit out.xml',
    );
    expect({ code, hasReport: existsSync(join(user.workspace, 'out.xml')) }).to.deep.equal({
      code: 0,
      hasReport: true,
    });
  });

  it('keeps its permission flags to itself', async () => {
    const user = await chatUser(['Done.', write('later.txt'), 'Written.']);
    await typed(user, '/goal x --accept true --deny write_file\nwrite it');
    expect(user.read('later.txt')).to.be.a('string');
  });

  it("holds a goal in the background to the session's rules", async () => {
    const user = await chatUser([write('made.txt'), 'Done.']);
    await user.moss(['--deny', 'write_file'], { input: '/goal x --accept true --detach\n' });
    await waitFor('the goal to end', () => latest(user, 'task').status !== 'running');
    expect(user.results()).to.have.length(1);
    expect(user.read('made.txt')).to.equal(undefined);
  });
});
