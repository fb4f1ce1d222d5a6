import { createHash, randomBytes } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { execJob } from '../../../host/device/jobs/exec.ts';
import { listJobs, readCapture, startJob, stopJob } from '../../../host/device/jobs/jobs.ts';
import { collect, localBoard, pidIn, run } from '../../support/board.ts';
import { isAlive, kill } from '../../support/processes.ts';
import { needs } from '../../support/programs.ts';
import { scratch, writeFiles } from '../../support/scratch.ts';
import { waitFor } from '../../support/wait.ts';

describe('a command on a board', () => {
  const board = localBoard();
  after(() => board.close());

  it('gives its output, its errors and its status, and can write to /dev/stdout', async () => {
    const result = await run(board, 'echo 你好 > /dev/stdout; echo oops > /dev/stderr; pwd; exit 3');
    expect(result).to.include({
      kind: 'EXITED',
      exitCode: 3,
      stdout: `你好\n${board.home}\n`,
      stderr: 'oops\n',
    });
    expect(await run(board, 'kill -SEGV $$')).to.include({ exitCode: 139, signal: 'SIGSEGV' });
  });

  it("starts from the caller's environment on local, not from the agent's", async () => {
    const later = localBoard({ home: board.home, env: { VIRTUAL_ENV: '/venv' } });
    const { stdout } = await run(later, 'echo "$VIRTUAL_ENV|$MALLOC_MMAP_THRESHOLD_"').finally(() =>
      later.close(),
    );
    expect(stdout).to.equal('/venv|\n');
  });

  it("inherits none of the agent's own tuning", async () => {
    expect((await run(board, 'env', { baseEnv: {} })).stdout)
      .to.include('HOME=')
      .and.not.include('MALLOC_');
  });

  it('has `source` before its build, `overlay` after it, and `env` over both', async () => {
    const cwd = scratch({ 'my setup.sh': 'export A=sourced DOMAIN=0' });
    const spec = {
      cwd,
      source: ['my setup.sh'],
      build: `echo "build $A $B $DOMAIN"; echo 'B=built' > overlay.sh`,
      overlay: ['overlay.sh'],
      env: { DOMAIN: "4'2 $x" },
    };
    const { stdout } = await run(board, 'echo "run $A $B $DOMAIN"', spec);
    expect(stdout).to.equal("build sourced  4'2 $x\nrun sourced built 4'2 $x\n");
  });

  it('does not run after a failed or overlong build, or without its folder or script', async () => {
    const cases = [
      [{ build: 'exit 2' }, 'BUILD_FAILED', 'status 2'],
      [{ build: 'sleep 100', buildTimeoutMs: 50 }, 'BUILD_TIMED_OUT', '50ms'],
      [{ cwd: 'missing' }, 'START_FAILED', `no folder ${board.home}/missing`],
      [{ source: ['~/setup.bash'] }, 'START_FAILED', `no script ${board.home}/setup.bash`],
      [{ env: { A: 'nul\0' } }, 'START_FAILED', 'null bytes'],
    ] as const;
    for (const [spec, kind, reason] of cases) {
      const result = await run(board, 'echo ran', spec);
      expect(result).to.include({ kind, stdout: '' });
      expect(result.reason).to.include(reason);
    }
  });

  it('runs once, however often its id is started', async () => {
    const spec = { id: 'once', command: 'echo x >> count' };
    await Promise.all([startJob(board, spec), startJob(board, spec), run(board, spec.command, spec)]);
    await startJob(board, spec);
    expect(readFileSync(join(board.home, 'count'), 'utf8')).to.equal('x\n');
  });

  it('passes binary input through unchanged', async () => {
    const input = randomBytes(3_000_000);
    const { stdout } = await run(board, 'sha256sum', {}, { input: [input] });
    expect(stdout).to.include(createHash('sha256').update(input).digest('hex'));
    expect(await run(board, 'head -c 1 > /dev/null', {}, { input: [input] })).to.include({ exitCode: 0 });
  });

  it('waits for a slow reader, and so loses none of more output than the spool keeps', async () => {
    let [bytes, isFirst] = [0, true];
    const onEvents = async (events) => {
      // Unpaced, the command would finish in the time that these take.
      for (let count = 0; isFirst && count < 10; count++) await run(board, 'sleep 0.05');
      isFirst = false;
      for (const event of events) bytes += event.data?.length ?? 0;
    };
    await execJob(board, { command: 'head -c 45000000 /dev/zero' }, { onEvents });
    expect(bytes).to.equal(45_000_000);
  });

  it('ends with its own process, and leaves a daemon alive and able to print', async () => {
    const daemon = 'until [ -e go ]; do sleep 0.02; done; echo a; sleep 0.05; echo b; touch printed';
    expect(await run(board, `(${daemon}) & echo done`)).to.include({ exitCode: 0, stdout: 'done\n' });
    writeFiles(board.home, { go: '' });
    await waitFor('the daemon to print', () => existsSync(join(board.home, 'printed')));
  });

  it('is ended by the board at its time-out, and by an abort', async () => {
    expect(await run(board, 'sleep 100', { timeoutMs: 50 })).to.include({ kind: 'TIMED_OUT' });
    const interrupt = new AbortController();
    const running = run(board, 'echo $$ > aborted; sleep 100', {}, { signal: interrupt.signal });
    const pid = await pidIn(board, 'aborted');
    interrupt.abort();
    expect(await running.catch((error) => error.name)).to.equal('AbortError');
    expect(isAlive(pid)).to.equal(false);
    expect((await listJobs(board)).at(-1)?.end?.kind).to.equal('STOPPED');
  });

  describe('when it is stopped', () => {
    it('gets SIGINT first, and time to tidy up', async () => {
      // A shell can lose a SIGINT that comes just as a child starts or exits, so this child stays.
      const command = `trap 'sleep 0.2; echo tidied; exit' INT; sh -c 'echo $$ > tidy; exec sleep 100'; true`;
      const { id } = await startJob(board, { command });
      const pid = await pidIn(board, 'tidy');
      await waitFor('it to sleep', () => readFileSync(`/proc/${pid}/comm`, 'utf8') === 'sleep\n');
      await stopJob(board, id);
      const { end, text } = await collect(board, id);
      expect([end.kind, end.killed, text]).to.deep.equal(['STOPPED', [], 'tidied\n']);
    });

    const ENDLESS = 'while true; do sleep 0.05; done';
    const TIDY = 'for n in 1 2 3; do sleep 0.1; done; echo tidied';
    /** Runs Python code, which says that it is ready by `up()`. */
    const python = (code: string) =>
      `python3 -c 'from signal import *; import os, time\ndef up(): print(os.getpid(), file=open("looping", "w"), flush=True)\n${code}'`;
    async function stopped(command: string, files = {}) {
      writeFiles(board.home, { looping: '', ...files });
      const { id } = await startJob(board, { command });
      await pidIn(board, 'looping');
      await stopJob(board, id);
      const { end, text } = await collect(board, id);
      return { killed: end.killed, text };
    }

    it('leaves an endless loop that has lost the signal, also in a script file', async function () {
      needs(this, 'python3');
      // Bash loses it in the same way to a command that it does not kill.
      const loop = `${python('signal(SIGINT, SIG_IGN); up(); time.sleep(0.3)')}; ${ENDLESS}`;
      expect(await stopped(loop)).to.eql({ killed: [], text: '' });
      expect(await stopped('bash loop.sh', { 'loop.sh': loop })).to.eql({ killed: [], text: '' });
    });

    it('is left in peace while it tidies up, in a loop or deaf to a second SIGINT', async function () {
      needs(this, 'python3');
      const recorder = (tidying: string) =>
        python(`try: up(); time.sleep(100)\nexcept KeyboardInterrupt: ${tidying}`);
      const serve = `echo $$ > looping; ${ENDLESS}`;
      for (const command of [
        `while true; do ${recorder('pass')} && break; done; ${TIDY}`,
        recorder('signal(SIGINT, SIG_IGN); time.sleep(0.3); print("tidied")'),
        `trap 'trap "" INT; ${TIDY}; exit' INT; ${serve}`,
        `. ./traps; ${serve}`,
      ]) {
        const traps = `trap '${TIDY}; exit' INT`;
        expect(await stopped(command, { traps }), command).to.eql({ killed: [], text: 'tidied\n' });
      }
    });

    it('leaves nothing behind, wherever its processes went', async function () {
      needs(this, 'setsid');
      const sleeper = (name, traps = '') => `sh -c '${traps} echo $$ > ${name}; exec sleep 100'`;
      const strays = {
        background: `${sleeper('background')} &`,
        deaf: `${sleeper('deaf', 'trap "" INT TERM;')} &`,
        daemon: `(setsid ${sleeper('daemon')} > /dev/null 2>&1 &)`,
        bare: `(env -i setsid ${sleeper('bare')} &)`,
        child: `env -i setsid ${sleeper('child')} > /dev/null 2>&1 &`,
      };
      const bystander = await startJob(board, { command: 'echo $$ > bystander; exec sleep 100' });
      const { id } = await startJob(board, {
        command: `${Object.values(strays).join('\n')}\nwait`,
        graceMs: 300,
      });
      const pids = await Promise.all(Object.keys(strays).map((name) => pidIn(board, name)));
      const { end } = await stopJob(board, id);
      const left = pids.filter(isAlive);
      left.forEach((pid) => kill(pid));
      expect([left, end?.survivors]).to.deep.equal([[], []]);
      expect(end?.killed.join()).to.include(`(${pids[1]})`);
      expect(isAlive(await pidIn(board, 'bystander'))).to.equal(true);
      await stopJob(board, bystander.id);
    });
  });

  describe('that captures files', () => {
    it('keeps what it wrote, as it was, and nothing older or from outside its folder', async () => {
      const outside = scratch({ 'key.jpg': 'secret' });
      const cwd = scratch({ 'out/old.jpg': 'old', 'out/same.jpg': 'same' });
      const command = `sleep 0.02; printf new > out/新.jpg; printf same > out/same.jpg; touch ${outside}/key.jpg
        ln -s ${outside}/key.jpg out/link.jpg; ln -s ${outside} linked`;
      const capture = ['out/*.jpg', 'linked/*', '../*/key.jpg', `${outside}/*`];
      const { id } = await startJob(board, { command, cwd, capture });
      const files = (await collect(board, id)).of('captured');
      expect(files.map(({ name }) => name)).to.deep.equal(['out/same.jpg', 'out/新.jpg']);
      writeFiles(cwd, { 'out/新.jpg': 'overwritten' });
      let content = '';
      await readCapture(board, id, files[1], { onData: (data) => void (content += data.toString()) });
      expect(content).to.equal('new');
    });

    it('says so when there are none, or too many', async () => {
      const notesOf = async (command) => {
        const { id } = await startJob(board, { command, cwd: scratch(), capture: ['*.jpg'] });
        return (await collect(board, id)).of('note')[0].text;
      };
      expect(await notesOf('true')).to.include('no file in its folder that matches *.jpg');
      expect(await notesOf('dd if=/dev/null of=huge.jpg bs=1M seek=300')).to.include('1 file not captured');
    });
  });
});
