// The board is this machine behind a real sshd. The only "dangerous" commands are stand-ins that leave a mark:
// gpioset with a chip that no machine has, and reboot by the absolute path of a script.
import { existsSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'chai';
import { loadCheck } from '../../host/check/definition/file.ts';
import { openDevice } from '../../host/device/link/open.ts';
import { entriesOf } from '../../host/ledger/events.ts';
import { Run } from '../../host/ledger/run.ts';
import { decide } from '../../host/policy/decide.ts';
import { createPolicy } from '../../host/policy/policy.ts';
import { deviceTools } from '../../host/tools/device/tools.ts';
import { Sharing } from '../../shared/sharing.ts';
import { call as modelCalls, startModel } from '../support/model.ts';
import { newUser } from '../support/moss.ts';
import { isAlive } from '../support/processes.ts';
import { needs } from '../support/programs.ts';
import { scratch } from '../support/scratch.ts';
import { startSshd } from '../support/sshd.ts';
import { waitFor } from '../support/wait.ts';

const MOVE = 'gpioset no-such-chip 0=1';
const STAND_IN = '#!/bin/sh\necho "$0" >> "$HOME/ran"\n';

describe('device tools', () => {
  const bin = scratch({ gpioset: STAND_IN, reboot: STAND_IN });
  const ownConfig = process.env.MOSS_CONFIG_DIR;
  const sessions: any[] = [];
  let board, shared;
  const hasRun = () => existsSync(join(board.home, 'ran'));

  /** Calls tools as a headless run does: whatever policy does not allow is refused. */
  function session(workspace, options = {}) {
    const run = Run.start(workspace, { kind: 'chat', goal: 'test' });
    const tools = deviceTools(options);
    const policy = createPolicy({ workspace });
    async function call(name, given): Promise<any> {
      const tool = tools.find((candidate) => candidate.name === name)!;
      const authorize = async (...effects) => {
        const { action, reason } = decide(policy, name, effects);
        if (action !== 'allow') throw new Error(`Refused: ${reason}`);
      };
      const context: any = { workspace, run, signal: new AbortController().signal, authorize };
      const input = tool.input.parse(given);
      try {
        await authorize(...(await tool.effects(input, context)));
        return await tool.run(input, context);
      } catch (error) {
        return { text: error.message, isError: true };
      }
    }
    const close = () => Promise.all(tools.map(async (tool) => tool.close?.())).then(() => run.close());
    sessions.push(close);
    return { workspace, run, tools, call, close };
  }

  before(async function () {
    needs(this, 'sshd');
    process.env.MOSS_CONFIG_DIR = scratch();
    board = await startSshd({ env: { PATH: `${bin}:${dirname(process.execPath)}:/usr/bin:/bin` } });
    board.addTo(undefined, 'rdk-01');
    shared = session(
      scratch({
        'app/report.sh': 'echo MOSS metric latency=12',
        'app/move.sh': `#!/bin/sh\n${MOVE}`,
        'c.yaml': `run: ${MOVE}\nexpect: [latency < 1]`,
      }),
    );
  });

  beforeEach(() => rmSync(join(board.home, 'ran'), { force: true }));

  after(async () => {
    await Promise.all(sessions.map((close) => close()));
    await board?.stop();
    process.env.MOSS_CONFIG_DIR = ownConfig;
  });

  it("wait with a command for the end of somebody else's reservation, and still read", async () => {
    const colleague = await openDevice('rdk-01');
    const by = { name: 'bo', key: 'bo' };
    const { call, run } = session(scratch());
    await colleague.call(Sharing.Take, { by, forMs: 60_000 });
    const calls = [
      call('device_exec', { command: 'touch by-model' }),
      call('device_file_write', { path: 'by-model', content: '' }),
    ];
    try {
      const waits = () => entriesOf(run.entries, 'notice').filter(({ text }) => /reserved by bo/.test(text));
      await waitFor('both to wait', () => waits().length === 2);
      expect((await call('device_file_list', {})).text)
        .to.include('.moss-agent')
        .and.not.include('by-model');
    } finally {
      await colleague.call(Sharing.Release, { by }).finally(() => colleague.close());
    }
    expect((await Promise.all(calls)).filter(({ isError }) => isError)).to.eql([]);
  });

  it('runs commands on the only board, over one link', async () => {
    const result = await shared.call('device_exec', { command: 'pwd; exit 3' });
    expect(result).to.include({ text: `${board.home}\n[rdk-01: exit 3]`, isError: true });
    const { connections } = board.cable;
    expect(
      (await shared.call('device_exec', { command: 'sleep 300', device: 'RDK-01', timeout: 0.1 })).isError,
    ).to.equal(true);
    expect(
      JSON.parse((await shared.call('device_probe', { probe: 'resources' })).text).memoryBytes,
    ).to.be.above(0);
    expect(board.cable.connections).to.equal(connections);
    expect((await shared.call('device_exec', { command: 'ls', device: 'rdk-02' })).text).to.contain('rdk-01');
  });

  it('keeps a copy of a file that it replaces, unless it wrote that itself', async () => {
    const write = async (content) =>
      (await shared.call('device_file_write', { path: 'calib.yaml', content })).text;
    const path = /to (.*)$/.exec(await write('first'))![1];
    expect(await write('second')).not.to.include('kept');
    writeFileSync(path, 'tuned by hand');
    expect(readFileSync(/is kept as (.*)$/.exec(await write('third'))![1], 'utf8')).to.equal('tuned by hand');
  });

  it('writes, lists, reads in pages and fetches files', async () => {
    const content = '帧'.repeat(9000);
    await shared.call('device_file_write', { path: '数据/a b.txt', content });
    expect((await shared.call('device_file_list', { path: '~/数据' })).text).to.contain('a b.txt');
    expect((await shared.call('device_file_read', { path: '数据/a b.txt' })).text).to.contain('offset 24000');
    expect((await shared.call('device_file_read', { path: '数据/a b.txt', offset: 24_000 })).text).to.equal(
      '帧'.repeat(1000),
    );
    const fetched = async (input) => {
      const { text } = await shared.call('device_capture', input);
      return readFileSync(join(shared.workspace, text.split('\n').at(-1)), 'utf8');
    };
    expect(await fetched({ files: ['a b.txt'], cwd: '数据' })).to.equal(content);
    expect(await fetched({ files: ['*.jpg'], command: String.raw`printf 'a\0b' > frame.jpg` })).to.equal(
      'a\0b',
    );
  });

  it('runs background jobs, and stops them with the run unless they are to be kept', async () => {
    const own = session(scratch());
    async function begin(keep) {
      const { text } = await own.call('device_job_start', { command: 'echo $$ up; exec sleep 300', keep });
      const job = /job (\w+)/.exec(text)![1];
      return { job, pid: Number.parseInt((await own.call('device_job_wait', { job, until: 'up' })).text) };
    }
    const [stopped, left, kept] = await Promise.all([begin(false), begin(false), begin(true)]);
    expect((await own.call('device_job_logs', { job: left.job })).text).to.equal(
      `[job ${left.job} on rdk-01: running]`,
    );
    expect((await shared.call('device_job_stop', { job: kept.job })).text).to.contain('not yours to stop');
    await own.call('device_job_stop', { job: stopped.job });
    expect([stopped, left].map(({ pid }) => isAlive(pid))).to.deep.equal([false, true]);
    await own.close();
    expect([left, kept].map(({ pid }) => isAlive(pid))).to.deep.equal([false, true]);
  });

  it('deploys from the workspace, and from nowhere else', async () => {
    const { text, isError } = await shared.call('device_deploy', { path: 'app', health: 'sh report.sh' });
    expect(isError, text).to.equal(false);
    expect(existsSync(join(/Path: (.*)/.exec(text)![1], 'report.sh'))).to.equal(true);
    expect((await shared.call('device_deploy', { path: bin })).text).to.contain('outside the workspace');
    expect(
      (await shared.call('device_measure', { deploy: bin, run: 'true', expect: ['latency < 1'] })).text,
    ).to.contain('outside the workspace');
  });

  it('edits a file there, and shows the end of a long one', async () => {
    const path = join(board.home, 'app.log');
    const log = (last) => Buffer.from(`${'\xd6\xd0 early\r\n'.repeat(5000)}rate: ${last}\r\n`, 'latin1');
    writeFileSync(path, log(1));
    const edit = { path: 'app.log', old_string: 'rate: 1', new_string: 'rate: 2' };
    expect((await shared.call('device_file_edit', edit)).text).to.contain('is kept as');
    expect(readFileSync(path).equals(log(2))).to.equal(true);
    expect((await shared.call('device_file_edit', edit)).text).to.contain('was not changed');
    const { text } = await shared.call('device_file_read', { path: 'app.log', tail: 2 });
    expect(text).to.match(/^\[This file is not UTF-8.*\n中 early\r\nrate: 2\n.*offset 50009/);
  });

  it('marks a measurement that the model defines as the model’s', async () => {
    const result = await shared.call('device_measure', {
      run: 'sh app/report.sh',
      expect: ['latency < 10ms'],
    });
    expect(result.text).to.match(/^FAIL/).and.contain('12').and.contain("model's own");
    expect(entriesOf(shared.run.entries, 'round_started').at(-1)!.definedBy).to.equal('model');
  });

  it('in a goal runs the frozen check, with its own dangerous commands but none that the model adds', async () => {
    const script = `${MOVE}\necho MOSS metric latency=12\n`;
    const workspace = scratch({
      'app/run.sh': script,
      'c.yaml': 'deploy: app\nrun: sh run.sh\nexpect: [latency < 10ms]',
    });
    const goal = session(workspace, { check: loadCheck(join(workspace, 'c.yaml')) });
    writeFileSync(join(workspace, 'c.yaml'), 'run: "true"\nexpect: [latency < 99ms]');
    writeFileSync(join(workspace, 'app/run.sh'), `${script}${bin}/reboot`);
    expect((await goal.call('device_measure', {})).text).to.match(/^Refused: .*reboot` \(in run.sh\)/);
    expect(hasRun()).to.equal(false);

    writeFileSync(join(workspace, 'app/run.sh'), script.replace('12', '8'));
    expect((await goal.call('device_measure', { file: 'c.yaml' })).text)
      .to.match(/^PASS/)
      .and.contain('latency < 10ms');
    expect(entriesOf(goal.run.entries, 'round_started').map((round) => round.definedBy)).to.deep.equal([
      'user',
    ]);
    expect(hasRun()).to.equal(true);
  });

  it('guards every way to start a command on a board, or to reach its files', async () => {
    await shared.call('device_file_write', { path: 'uploaded.sh', content: MOVE });
    await shared.call('device_exec', { command: 'mkdir -p .ssh' });
    symlinkSync(join(board.home, '.ssh'), join(board.home, 'innocent'));
    const measuring = (fields) => ['device_measure', { run: 'true', expect: ['latency < 1'], ...fields }];
    const ways: any[] = [
      ['device_exec', { command: `env A=1 sh -c '${bin}/reboot'` }],
      ['device_exec', { command: 'sh uploaded.sh' }],
      ['device_job_start', { command: MOVE }],
      ['device_capture', { command: MOVE, files: ['*'] }],
      ['device_deploy', { path: 'app', start: MOVE }],
      ['device_deploy', { path: 'app', health: './move.sh' }],
      ['device_deploy', { path: 'app/move.sh', start: 'sh move.sh' }],
      measuring({ run: 'app/move.sh' }),
      measuring({ run: 'sh ~/uploaded.sh' }),
      measuring({ run: '$GO', env: { GO: MOVE } }),
      measuring({ build: MOVE }),
      measuring({ probe: { run: MOVE } }),
      measuring({ source: 'app/move.sh' }),
      measuring({ overlay: '~/uploaded.sh' }),
      ['device_measure', { file: 'c.yaml' }],
      ['device_file_write', { path: 'innocent/note', content: '' }],
      ['device_file_write', { path: '.moss-agent/jobs/note', content: '' }],
      ['device_file_edit', { path: 'innocent/note', old_string: 'a', new_string: 'b' }],
      ['device_file_read', { path: 'innocent/id_none' }],
      ['device_capture', { files: ['innocent/id_none'] }],
    ];
    for (const [name, input] of ways) {
      expect((await shared.call(name, input)).text, JSON.stringify(input)).to.match(/^Refused: On rdk-01/);
    }
    expect(hasRun()).to.equal(false);
  });

  it('through the binary: refuses headless and records it, then obeys --trust-device', async () => {
    async function attempt(...flags) {
      const model = await startModel([modelCalls('device_exec', { command: MOVE }), 'Done.']);
      const user = newUser({}, model.env);
      board.addTo(user, 'rdk-01');
      const { stdout } = await user.moss(['-p', 'move', '--output-format', 'json', ...flags]);
      const [id] = /\d{8}-\d{6}-\w+/.exec(stdout)!;
      const run = Run.resume(user.workspace, id);
      run.close();
      return { model, decisions: entriesOf(run.entries, 'permission_decided') };
    }
    const refused = await attempt();
    expect(
      refused.model.requests[0].tools
        .map((tool) => tool.function.name)
        .filter((name) => name.startsWith('device_')),
    ).to.deep.equal(['device_exec', 'device_deploy', 'device_measure']);
    expect(refused.model.requests[1].messages.at(-1).content).to.contain('--trust-device');
    expect(refused.decisions[0]).to.include({ allowed: false, hazard: 'motion' });
    expect(hasRun()).to.equal(false);

    expect((await attempt('--trust-device')).decisions[0]).to.include({ allowed: true, hazard: 'motion' });
    expect(hasRun()).to.equal(true);
  });
});
