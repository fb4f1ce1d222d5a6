// The board is `local`. The only "dangerous" command is a stand-in for gpioset that leaves a mark.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect } from 'chai';
import { findRun, runIds } from '../../host/ledger/store.ts';
import { MOSS, newUser } from '../support/moss.ts';
import { isAlive } from '../support/processes.ts';
import { scratch, writeFiles } from '../support/scratch.ts';
import { waitFor } from '../support/wait.ts';

const checkFile = (bound) =>
  `name: speed\ndeploy: app\nrun: sh run.sh\nexpect:\n  - latency.max < ${bound}ms\n`;

describe('moss mcp serve', () => {
  const bin = scratch({ gpioset: '#!/bin/sh\necho moved > "$HOME/moved"\n' });
  const move = { command: `${join(bin, 'gpioset')} no-such-chip 0=1` };
  const user = newUser({ 'app/run.sh': 'echo MOSS metric latency=50\n', 'check.yaml': checkFile(40) });
  const clients: Client[] = [];
  let served;

  async function connect(flags, options = {}) {
    const client = new Client({ name: 'test', version: '1' }, options);
    const args = [MOSS, 'mcp', 'serve', '--workspace', user.workspace, ...flags];
    clients.push(client);
    await client.connect(
      new StdioClientTransport({ command: process.execPath, args, env: user.env as any, cwd: user.home }),
    );
    async function use(name, input = {}, callOptions = {}) {
      const { content, isError, structuredContent }: any = await client.callTool(
        { name, arguments: input },
        callOptions,
      );
      return { text: content[0].text, isError, record: structuredContent };
    }
    return { client, use };
  }

  const visit = () => findRun(user.workspace, 'latest', { kind: ['mcp'] });

  before(
    async () =>
      void (served = await connect([
        '--check',
        'check.yaml',
        '--device',
        'local',
        '--deny',
        'device_deploy',
      ])),
  );
  after(() => Promise.all(clients.map((client) => client.close())));

  it('offers the device tools that the policy grants, needs no model, and stores nothing before a call', async () => {
    const names = (await served.client.listTools()).tools.map(({ name }) => name);
    expect(names)
      .to.include.members(['device_list', 'device_exec', 'device_measure', 'run_show'])
      .and.not.include('device_deploy');
    expect(runIds(user.workspace)).to.deep.equal([]);
    expect((await served.use('device_deploy', { path: 'app' })).text).to.contain('Refused');
    expect((await served.use('device_list')).text).to.contain('local');
  });

  it("judges by the user's check as it was at the start, and marks any other as the model's", async () => {
    writeFiles(user.workspace, { 'check.yaml': checkFile(99), 'loose.yaml': checkFile(99) });
    const stages: string[] = [];
    const frozen = await served.use(
      'device_measure',
      { file: 'check.yaml' },
      { onprogress: ({ message }) => stages.push(message) },
    );
    expect(frozen.record, frozen.text).to.include({
      kind: 'check',
      verdict: 'fail',
      authority: 'user',
      exitCode: 1,
    });
    expect(frozen.isError).to.equal(true);
    expect(stages).to.not.deep.equal([]);
    for (const own of [{ file: 'loose.yaml' }, { run: 'sh app/run.sh', expect: ['latency.max < 99ms'] }]) {
      const { record, text } = await served.use('device_measure', own);
      expect(record, text).to.include({ verdict: 'pass', authority: 'model' });
      expect(text).to.contain("the model's own");
    }
    expect((await user.moss(['runs', 'show'])).stdout).to.contain('PASS (authority: model)');

    writeFiles(user.workspace, { 'app/run.sh': 'echo MOSS metric latency=30\n' });
    expect((await served.use('device_measure')).record).to.include({ verdict: 'pass', authority: 'user' });
    expect((await served.use('run_show', { id: frozen.record.runId })).record.criteria[0]).to.include({
      observed: 50,
    });
    expect((await served.use('run_list')).text.split('\n')).to.have.length(4);
  });

  it('refuses a dangerous command by every road, and records each call', async () => {
    for (const [name, input] of [
      ['device_exec', move],
      ['device_job_start', move],
      ['device_measure', { run: move.command, expect: ['latency.max < 1ms'] }],
    ] as const) {
      expect((await served.use(name, input)).text).to.contain('--trust-device');
    }
    expect(existsSync(join(user.home, 'moved'))).to.equal(false);
    expect((await served.use('device_exec', { command: 7 })).text).to.contain('Bad input');
    const entries: any[] = [...visit().entries];
    expect(entries.filter(({ by }) => by === 'nobody').map(({ hazard }) => hazard)).to.deep.equal([
      'motion',
      'motion',
      'motion',
    ]);
    expect(entries.at(-1)).to.include({ type: 'tool_finished', name: 'device_exec', isError: true });
  });

  it('stops a cancelled call, and the jobs of a client that has left', async () => {
    const sleeper = (file) => ({ command: `echo $$ > ${join(user.home, file)}; exec sleep 300` });
    const pidIn = (file) =>
      waitFor(
        file,
        () => existsSync(join(user.home, file)) && Number(readFileSync(join(user.home, file), 'utf8')),
      );
    const cancel = new AbortController();
    served.use('device_exec', sleeper('call'), { signal: cancel.signal }).catch(() => {});
    await served.use('device_job_start', sleeper('job'));
    const [call, job] = [await pidIn('call'), await pidIn('job')];
    cancel.abort();
    await waitFor('the call to stop', () => !isAlive(call));
    expect(isAlive(job)).to.equal(true);
    await served.client.close();
    await waitFor('the job to stop', () => !isAlive(job));
    expect(visit().record).to.include({ status: 'completed', verdict: null });
  });

  it('runs what the user has allowed, also for a client of the newest protocol', async () => {
    served = await connect(['--trust-device', '--check', 'check.yaml'], {
      versionNegotiation: { mode: 'auto' },
    });
    const { client, use } = served;
    expect(client.getProtocolEra()).to.equal('modern');
    expect((await use('device_exec', { ...move, device: 'local' })).isError).to.equal(false);
    expect(existsSync(join(user.home, 'moved'))).to.equal(true);
  });

  it("does not take a pass on this machine, which the user never named, for one of the user's check", async () => {
    const { record } = await served.use('device_measure', { device: 'local' });
    expect(record).to.include({ verdict: 'pass', authority: 'model' });
  });
});
