import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { decide } from '../../host/policy/decide.ts';
import { createPolicy } from '../../host/policy/policy.ts';
import { shellTools } from '../../host/tools/shell/tools.ts';
import { findProjectCommands } from '../../host/workspace/project.ts';
import { hasSandbox } from '../../host/tools/shell/sandbox.ts';
import { isAlive } from '../support/processes.ts';
import { skipBecause } from '../support/programs.ts';
import { scratch } from '../support/scratch.ts';
import { toolCaller } from '../support/tool.ts';
import { waitFor } from '../support/wait.ts';

describe('shell tools', () => {
  let tools;
  beforeEach(() => (tools = shellTools()));
  const close = () => Promise.all(tools.map((tool) => tool.close?.()));
  afterEach(close);

  it('keeps all but exec out of the prompt', () => {
    expect(tools.filter((tool) => !tool.deferred).map((tool) => tool.name)).to.deep.equal(['exec']);
  });

  it('tells the model how a command ended, in text that cannot drive a terminal', async () => {
    const call = toolCaller(tools, scratch());
    const command = String.raw`printf '\033[31mred\033[0m\n'; exit 2`;
    expect(await call('exec', { command })).to.deep.include({
      text: 'red\n[exit 2]',
      isError: true,
      ran: { command, exitCode: 2 },
    });
    const late = await call('exec', { command: 'sleep 300', timeout: 0.1 });
    expect(late.text).to.match(/timed out after .*\n.*job_start/);
    expect(late.isError).to.equal(true);
  });

  it('shows policy the scripts and check files that a command would run', async () => {
    const workspace = scratch({
      'a.sh': 'sh lib/b.sh',
      'lib/b.sh': 'git push',
      'c.yaml': 'run: ./app\nprobe: gpioset 0 1=1\nexpect: [fps > 1]',
    });
    const policy = createPolicy({ workspace, rules: { deny: ['exec(git push)'] } });
    const judge = async (command) =>
      decide(policy, 'exec', await tools[0].effects({ command }, { workspace }));
    expect((await judge('bash a.sh')).reason).to.contain('`git push` (in b.sh)');
    expect(await judge('moss check c.yaml --device rdk-01')).to.include({ action: 'ask', hazard: 'motion' });
  });

  it('runs a job in the background, hands over its output once, and stops it', async () => {
    const workspace = scratch();
    const call = toolCaller(tools, workspace);
    await call('job_start', {
      command: 'echo ready; until [ -f go ]; do sleep 0.02; done; echo more; sleep 300',
    });
    expect((await call('job_wait', { job: 'job-1', until: 'ready' })).text).to.equal(
      'ready\n[job-1: running]',
    );
    expect((await call('job_wait', { job: 'job-1', timeout: 0.05 })).text).to.equal('[job-1: running]');
    writeFileSync(join(workspace, 'go'), '');
    expect((await call('job_wait', { job: 'job-1', until: 'more' })).text).to.equal('more\n[job-1: running]');
    expect((await call('job_stop', { job: 'job-1' })).text).to.contain('job-1: stopped');

    await call('job_start', { command: 'exit 4' });
    const ended = await call('job_wait', { job: 'job-2' });
    expect(ended).to.include({ isError: true }).and.not.have.property('ran');
    expect((await call('job_logs', { job: 'job-9' })).text)
      .to.contain('no job "job-9"')
      .and.contain('job-2: exit 4');
  });

  it('ends its jobs when it is closed', async () => {
    const call = toolCaller(tools, scratch());
    await call('job_start', { command: 'echo $$ up; exec sleep 300' });
    const pid = Number.parseInt((await call('job_wait', { job: 'job-1', until: 'up' })).text);
    expect(isAlive(pid)).to.equal(true);
    await close();
    await waitFor('the job to end', () => !isAlive(pid));
  });

  it('runs the project’s tests and diagnostics, and fails if any does', async () => {
    const scripts = { test: 'echo testing', typecheck: 'echo a.ts:1 bad type; exit 2', lint: 'echo tidy' };
    const call = toolCaller(
      tools,
      scratch({ 'package.json': JSON.stringify({ scripts }), '.npmrc': 'update-notifier=false' }),
    );
    const [tests, diagnostics] = await Promise.all([
      call('run_tests', { args: ['--grep', 'a; b'] }),
      call('diagnostics', {}),
    ]);
    expect(tests.text).to.contain('\ntesting --grep a; b\n');
    expect(diagnostics.text).to.contain('\na.ts:1 bad type').and.contain('\ntidy');
    expect(diagnostics).to.deep.include({
      isError: true,
      ran: { command: 'npm run typecheck', exitCode: 2 },
    });
    expect((await toolCaller(tools, scratch())('run_tests', {})).text).to.contain('no test command');
  });

  describe('in the sandbox', () => {
    before(function () {
      if (!hasSandbox()) skipBecause(this, 'bubblewrap is not installed, or may not make namespaces');
    });
    const confined = (confinement, workspace) => (command) =>
      tools[0].run({ command }, { workspace, confinement, signal: new AbortController().signal });

    it('writes in the workspace and $TMPDIR only, also through a link', async () => {
      const [workspace, outside] = [scratch({ '.moss/a': 'kept', '.git/hooks/a': '' }), scratch()];
      symlinkSync(outside, join(workspace, 'link'));
      const exec = confined('workspace-write', workspace);
      const kept = await exec('echo a > a && echo b > "$TMPDIR/b" && echo "$TMPDIR"');
      expect((await exec('cat a "$TMPDIR/b"')).text).to.equal('a\nb\n[exit 0]');
      const refused = await exec(`touch ${outside}/a link/b .git/hooks/b; echo forged > .moss/a`);
      expect(refused.text).to.contain('write only in the workspace and $TMPDIR');
      expect(
        ['link/a', 'link/b', '.git/hooks/b'].filter((name) => existsSync(join(workspace, name))),
      ).to.deep.equal([]);
      expect(readFileSync(join(workspace, '.moss/a'), 'utf8')).to.equal('kept');
      await close();
      expect(existsSync(kept.text.split('\n')[0])).to.equal(false);
    });

    it('does not take the sandbox, which ends after the command, for a process that it left', async () => {
      const exec = confined('read-only', scratch());
      for (let round = 0; round < 15; round++) expect((await exec('echo a')).text).to.equal('a\n[exit 0]');
    });

    it('changes nothing when read-only, and cannot see moss’s keys', async () => {
      const workspace = scratch({ a: 'old' });
      const secret = join(process.env.MOSS_CONFIG_DIR!, 'sandbox-test');
      mkdirSync(process.env.MOSS_CONFIG_DIR!, { recursive: true });
      writeFileSync(secret, 'a key');
      const { text } = await confined('read-only', workspace)(`echo new > a; rm a; cat a ${secret}`);
      expect(text).to.contain('old').and.not.contain('a key');
      expect(readFileSync(join(workspace, 'a'), 'utf8')).to.equal('old');
    });
  });
});

describe('project commands', () => {
  const found = (files) => findProjectCommands(scratch(files));

  it('prefers what the project wrote for itself, with its own package manager', () => {
    const manifest = `\ufeff${JSON.stringify({ scripts: { test: 'vitest', 'type-check': 'tsc' } })}\r\n`;
    expect(
      found({
        'package.json': manifest,
        'pnpm-lock.yaml': '',
        Makefile: 'lint:\r\n\tx\r\ntest:\r\nbuild := 1',
      }),
    ).to.deep.equal({
      test: 'pnpm test',
      typecheck: 'pnpm run type-check',
      lint: 'make lint',
    });
  });

  it('offers nothing where there is nothing', () => {
    const placeholder = JSON.stringify({ scripts: { test: 'echo "Error: no test specified" && exit 1' } });
    for (const files of [
      {},
      { 'package.json': placeholder },
      { 'package.json': '{' },
      { 'package.json/a': '', src: 'a file', 'tests/a.txt': '' },
    ]) {
      expect(found(files)).to.deep.equal({});
    }
  });

  it('never offers a test command that passes by finding no test, or by ignoring failures', () => {
    expect(found({ 'tests/test_a.py': 'def test_a(): pass' }).test).to.equal('python3 -m pytest');
    expect(found({ 'tests/test_a.py': 'class A(unittest.TestCase): pass' }).test).to.equal(
      'python3 -m unittest discover -s tests',
    );
    expect(found({ 'src/cam/package.xml': '' }).test).to.contain('--return-code-on-test-failure');
    expect(found({ 'CMakeLists.txt': 'enable_testing()' }).test).to.contain('--no-tests=error');
    expect(found({ 'CMakeLists.txt': 'project(a)' })).to.have.all.keys('build');
  });

  it('knows Python’s checkers, Cargo and Go', () => {
    expect(found({ 'pyproject.toml': '[tool.ruff]\n[tool.mypy]', 'uv.lock': '' })).to.deep.equal({
      lint: 'uv run ruff check .',
      typecheck: 'uv run mypy .',
    });
    expect([found({ 'Cargo.toml': '' }).test, found({ 'go.mod': '' }).test]).to.deep.equal([
      'cargo test',
      'go test ./...',
    ]);
  });
});
