import { spawn } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { runShell } from '../../host/workspace/shell/run.ts';
import { keepSecretVariable } from '../../shared/secrets.ts';
import { ROOT } from '../support/moss.ts';
import { isAlive } from '../support/processes.ts';
import { needs } from '../support/programs.ts';
import { scratch } from '../support/scratch.ts';
import { waitFor } from '../support/wait.ts';

/** Shell text for a process that writes its id to the file, and stays. */
const lingering = (file) => `sh -c 'echo $$ > ${file}.new; mv ${file}.new ${file}; exec sleep 300'`;
const started = (file) => `until [ -f ${file} ]; do sleep 0.02; done`;
const pidIn = (cwd, file) =>
  waitFor(file, () => existsSync(join(cwd, file)) && Number(readFileSync(join(cwd, file), 'utf8')));
const ends = (pid) => waitFor(`process ${pid} to end`, () => !isAlive(pid));

describe('runShell', () => {
  it('gives the exit status, and both streams in order', async () => {
    const command = 'echo 一; echo two >&2; echo three > /dev/stdout; echo four > /dev/stderr; exit 3';
    const result = await runShell(command, { cwd: scratch() });
    expect(result).to.include({ exitCode: 3, output: '一\ntwo\nthree\nfour\n', leftProcesses: false });
  });

  it('never reports success for a command that was killed, or that writes a status of its own', async () => {
    const cwd = scratch();
    expect((await runShell('kill -9 $$', { cwd })).exitCode).to.equal(137);
    expect((await runShell('echo 0 >&3; exit 1', { cwd })).exitCode).to.equal(1);
    expect((await runShell('kill -9 0', { cwd })).exitCode).to.equal(null);
  });

  it('passes input and variables, withholds secrets, and never waits for a keyboard', async () => {
    process.env.SHELL_TEST_PASSWORD = 'correct horse';
    keepSecretVariable('SHELL_TEST_PASSWORD');
    const cwd = scratch();
    const result = await runShell('cat; echo "$A$SHELL_TEST_PASSWORD"', {
      cwd,
      input: 'in ',
      env: { A: 'a' },
    });
    delete process.env.SHELL_TEST_PASSWORD;
    expect(result.output).to.equal('in a\n');
    expect(await runShell('cat', { cwd })).to.include({ exitCode: 0, output: '' });
    expect(await runShell('echo ok', { cwd, env: { PATH: '/nowhere' } })).to.include({ output: 'ok\n' });
  });

  it('times out, even when the command ignores SIGTERM', async () => {
    const result = await runShell("trap '' TERM; sleep 300", { cwd: scratch(), timeoutMs: 200 });
    expect(result).to.include({ exitCode: null, timedOut: true });
  });

  it('stops the whole group on abort, keeping the output, and does not count a tidy exit as success', async () => {
    const cwd = scratch();
    const stop = new AbortController();
    const running = runShell(`trap 'exit 0' TERM; echo begun; ${lingering('a')} & wait`, {
      cwd,
      signal: stop.signal,
    });
    const pid = await pidIn(cwd, 'a');
    stop.abort();
    expect(await running).to.include({ exitCode: null, aborted: true, output: 'begun\n' });
    await ends(pid);
  });

  it('is not held up by children that keep the pipes, and leaves none of them', async function () {
    needs(this, 'setsid');
    const cwd = scratch();
    const command = `${lingering('a')} & setsid ${lingering('b')} & setsid env -i ${lingering('c')} & ${['a', 'b', 'c'].map(started).join('; ')}; echo done`;
    expect(await runShell(command, { cwd })).to.include({
      exitCode: 0,
      output: 'done\n',
      leftProcesses: true,
    });
    await Promise.all(['a', 'b', 'c'].map(async (file) => ends(await pidIn(cwd, file))));
  });

  it('spares what a moss inside the command starts to outlive it', async function () {
    needs(this, 'setsid');
    const cwd = scratch();
    const program = `import('./host/workspace/shell/unmarked.ts').then((m) =>
      child_process.spawn(...m.unmarked('sh', ['-c', process.env.STAY]), { cwd: process.env.IN, env: {}, detached: true, stdio: 'ignore' }).unref())`;
    const env = { NODE: process.execPath, PROGRAM: program, STAY: lingering('a'), IN: cwd };
    const command = `"$NODE" --import=tsx -e "$PROGRAM" && cd "$IN" && ${started('a')}`;
    expect(await runShell(command, { cwd: ROOT, env })).to.include({ exitCode: 0 });
    const pid = await pidIn(cwd, 'a');
    await waitFor('it to sleep', () => readFileSync(`/proc/${pid}/cmdline`, 'utf8').startsWith('sleep'));
    process.kill(pid);
  });

  it('leaves nothing running when moss is killed', async function () {
    needs(this, 'setsid');
    const cwd = scratch();
    const command = `setsid env -i ${lingering('b')} & trap '' TERM; ${lingering('a')}`;
    const program = `import('./host/workspace/shell/run.ts').then((m) => {
      m.runShell(process.argv[1], { cwd: process.argv[2] });
      fs.writeFileSync(process.argv[2] + '/begun', String(process.pid));
    })`;
    const moss = spawn(process.execPath, ['--import=tsx', '-e', program, command, cwd], {
      cwd: ROOT,
      stdio: 'ignore',
    });
    const pids = [await pidIn(cwd, 'a'), await pidIn(cwd, 'b')];
    // The command can get this far before moss has started its watchdog.
    await pidIn(cwd, 'begun');
    moss.kill('SIGKILL');
    await Promise.all(pids.map(ends));
  });

  it('keeps the start and the end of a flood', async () => {
    const { output } = await runShell('echo first; yes | head -c 30000000; echo last', { cwd: scratch() });
    expect(output.length).to.be.below(1_100_000);
    expect(output)
      .to.match(/^first\n/)
      .and.match(/\[28951435 characters left out\]/)
      .and.match(/last\n$/);
  });

  it('says what is wrong with a folder or a command that cannot be run', async () => {
    const cwd = scratch();
    const failure = (command, folder) => runShell(command, { cwd: folder }).catch((error) => error.message);
    expect(await failure('true', join(cwd, 'gone'))).to.contain('no such folder');
    expect(await failure(`: ${'x'.repeat(200_000)}`, cwd)).to.contain('longer than 128 KiB');
    expect(await failure('echo \0', cwd)).to.contain('NUL');
  });
});
