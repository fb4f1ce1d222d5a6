import { Duplex, PassThrough } from 'node:stream';
import { expect } from 'chai';
import { startMeasurement } from '../../host/device/jobs/measure.ts';
import { startJob, stopJob, watchJob } from '../../host/device/jobs/jobs.ts';
import { REBOOT_MS } from '../../host/device/jobs/redial.ts';
import { LinkError } from '../../host/device/link/transport.ts';
import { Exit, MossError } from '../../shared/error.ts';
import { collect, localBoard, pidIn, run, startMeasuring } from '../support/board.ts';
import { isAlive } from '../support/processes.ts';
import { scratch, writeFiles } from '../support/scratch.ts';
import { waitFor } from '../support/wait.ts';

describe('a job and a bad link', () => {
  const home = scratch();
  const boards: any[] = [];
  afterEach(() => Promise.all(boards.splice(0).map((board) => board.close())));

  /** The one agent, behind a link that can be cut, silenced or refused. */
  function behindLink(options = {}) {
    const link = { dials: 0, refusal: undefined as Error | undefined, cut() {}, stall() {} };
    const wrap = (transport) => ({
      ...transport,
      async open() {
        link.dials++;
        if (link.refusal) throw link.refusal;
        const socket = await transport.open();
        const incoming = socket.pipe(new PassThrough());
        const stream = Duplex.from({ readable: incoming, writable: socket });
        Object.assign(link, { cut: () => stream.destroy(), stall: () => socket.unpipe(incoming) });
        return stream;
      },
    });
    const board = localBoard({ home, wrap, ...options });
    boards.push(board);
    return { board, link };
  }

  it('lose no sample and double none, however often the link is cut', async () => {
    const { board, link } = behindLink();
    const frames = 'for n in $(seq 40); do echo MOSS frame n=$n; sleep 0.03; done';
    const command = `${frames}; until [ -e was-cut ]; do sleep 0.02; done`;
    const id = await startMeasuring(board, command);
    const states: string[] = [];
    const job = await collect(board, id, {
      onEvents() {
        link.cut();
        writeFiles(home, { 'was-cut': '' });
      },
      onLink: (state) => states.push(state),
    });
    expect(job.end, job.end.reason).to.include({ kind: 'EXITED', exitCode: 0 });
    expect(job.samples('n').map(({ value }) => value)).to.deep.equal(
      Array.from({ length: 40 }, (_, at) => at + 1),
    );
    // One record of output gives an event for each piece.
    const records = [...new Set(job.events.map(({ sequence }) => sequence - 1))];
    expect(records).to.deep.equal([...records.keys()]);
    expect(job.text.match(/(?<=n=)\d+/g).map(Number)).to.deep.equal(
      job.samples('n').map(({ value }) => value),
    );
    expect(states.slice(0, 2)).to.deep.equal(['lost', 'restored']);
    expect((await collect(board, id, { after: 3 })).events).to.deep.equal(
      job.events.filter(({ sequence }) => sequence > 3),
    );
  });

  it('go on after a link that fell silent', async () => {
    const { board, link } = behindLink({ silenceMs: 600 });
    // An agent that is this slow to greet twice in a row would otherwise be given up as frozen.
    const patient = { patienceMs: REBOOT_MS + 30_000 };
    const command = 'echo a; until [ -e go ]; do sleep 0.02; done; echo b';
    const { id } = await startJob(board, { command }, patient);
    let hasStalled = false;
    const onEvents = () => {
      if (!hasStalled) link.stall();
      hasStalled = true;
      writeFiles(home, { go: '' });
    };
    expect((await collect(board, id, { ...patient, onEvents })).text).to.equal('a\nb\n');
    expect(link.dials).to.be.above(1);
  });

  it('end on time with no host at all, and wait to be collected', async () => {
    const { board } = behindLink();
    const command = 'echo $$ > alone; while :; do echo MOSS frame; sleep 0.03; done';
    const id = await startMeasuring(board, command, { durationMs: 300 });
    await board.close();
    const pid = await pidIn(board, 'alone');
    await waitFor('the board to stop it', () => !isAlive(pid));
    expect((await collect(behindLink().board, id)).end.kind).to.equal('COMPLETED');
  });

  it('feed a command each byte of its input once', async () => {
    const { board, link } = behindLink();
    function* input() {
      for (let count = 0; count < 6; count++) {
        setImmediate(() => count % 2 === 0 && link.cut());
        yield Buffer.from(`${count}`);
      }
    }
    expect((await run(board, 'cat', {}, { input: input() })).stdout).to.equal('012345');
  });

  it('prepare again, under a new lock, if the link drops during the sync', async () => {
    const { board, link } = behindLink();
    let attempts = 0;
    async function prepare(signal) {
      if (++attempts === 1) {
        link.cut();
        await waitFor('the lock to be known lost', () => signal.aborted);
      }
      return { command: `echo attempt ${attempts}`, measurement: {} };
    }
    await startMeasurement(board, { id: 'resynced', holder: '', prepare });
    expect((await collect(board, 'resynced')).text).to.equal('attempt 2\n');
  });

  it('give up with the cause once patience is over, and at once on a refusal', async () => {
    const { board, link } = behindLink();
    const { id } = await startJob(board, { command: 'sleep 100' });
    link.refusal = new LinkError('No route.');
    link.cut();
    expect(await watchJob(board, id, { patienceMs: 200 }).catch((error) => error)).to.equal(link.refusal);
    Object.assign(link, { dials: 0, refusal: new MossError(Exit.device, 'The host key changed.') });
    expect(await watchJob(board, id).catch((error) => error)).to.equal(link.refusal);
    expect(link.dials).to.equal(1);
    link.refusal = undefined;
    expect((await stopJob(board, id)).end?.kind).to.equal('STOPPED');
  });

  it("carry the agent's errors whole", async () => {
    const error = await watchJob(behindLink().board, 'nothing').catch((thrown) => thrown);
    expect(error)
      .to.be.instanceOf(MossError)
      .and.include({ exitCode: Exit.usage, message: 'The board has no job nothing.' });
    expect(error.next).to.include('moss device jobs');
  });
});
