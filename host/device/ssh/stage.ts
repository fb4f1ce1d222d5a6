// Runs one script of deploy/ on a board. It needs only exec and standard input: no SFTP, and no file there.
import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type { Duplex, Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import type { ClientChannel } from 'ssh2';
import { Exit, messageOf, MossError } from '../../../shared/error.ts';
import { shellWord } from '../../../shared/text.ts';
import { Deadline, patienceMs } from '../link/link.ts';
import { Report } from './report.ts';
import type { Session } from './session.ts';

export interface StageSpec {
  name: 'survey' | 'upload' | 'launch' | 'authorize' | 'running' | 'stop' | 'purge';
  variables: Record<string, string>;
  /** Sent once the script has said `ready`. */
  input?: () => Readable;
  onSent?: (bytes: number) => void;
  /** What to do if it fails. */
  next?: string;
}

/** A stage may wait for a slow card, or for jobs to use up their grace. */
const STAGE_PATIENCE = 6;
const KEPT_OUTPUT = 2000;
const START_UP_ADVICE =
  "Look in the login's start-up file on the board: ~/.bashrc, or ~/.zshenv for zsh. A line such as `exec fish` " +
  'must run only at a terminal: [[ $- == *i* ]] && exec fish. Then "ssh HOST echo ok" prints ok.';

export class StageError extends MossError {
  readonly report: Report;
  readonly stderr: string;

  constructor(message: string, details: { next: string; report: Report; stderr: string }) {
    super(Exit.device, message, { next: details.next });
    this.report = details.report;
    this.stderr = details.stderr;
  }
}

function readScript(name: string): string {
  return readFileSync(createRequire(import.meta.url).resolve(`#deploy/${name}.sh`), 'utf8').replaceAll(
    '\r',
    '',
  );
}

/** One compound command: the shell reads all of it before it runs any, so what follows is left for the stage. */
function scriptFor({ name, variables }: StageSpec, marker: string): string {
  const values = { NODE: '', ...variables, MARKER: marker };
  const assignments = Object.entries(values).map(([key, value]) => `${key}=${shellWord(value)}`);
  // A variable that the login exported under one of these names would otherwise reach the jobs, changed.
  const unset = `unset ${Object.keys(values).join(' ')}`;
  return [
    '{',
    unset,
    ...assignments,
    readScript('prelude'),
    readScript(name),
    'say finished',
    'exit',
    '}\n',
  ].join('\n');
}

class StageRun {
  readonly #marker = `moss-${randomBytes(12).toString('hex')}`;
  readonly #over = new AbortController();
  readonly #session: Session;
  readonly #spec: StageSpec;
  readonly #deadline: Deadline;
  readonly report = new Report(this.#marker);
  #stderr = '';
  #stdout = '';
  #hasStarted = false;

  constructor(session: Session, spec: StageSpec) {
    this.#session = session;
    this.#spec = spec;
    this.#deadline = new Deadline(patienceMs() * STAGE_PATIENCE, (waited) =>
      this.#over.abort(this.failure(`made no progress for ${waited}`)),
    );
    session.ended.addEventListener('abort', () => this.#over.abort(session.ended.reason), {
      signal: this.#over.signal,
    });
  }

  /** Resolves when the script has finished, or with the channel if the stage `handsOver` at `ready`. */
  async run(handsOver: boolean): Promise<Duplex | undefined> {
    // The login shell may be fish or csh, so it is given nothing to interpret.
    const opening = this.#session.exec('exec sh');
    const doubt = new Deadline(patienceMs() / 5, () => void this.#testLogin().catch(() => {}));
    try {
      return await new Promise((resolve, reject) => {
        this.#over.signal.addEventListener('abort', () => reject(this.#over.signal.reason));
        opening
          .then(
            (channel) => this.#converse(channel, handsOver, resolve),
            (error: unknown) =>
              reject(this.#session.ended.reason ?? this.failure(`could not start: ${messageOf(error)}`)),
          )
          .catch(reject);
      });
    } catch (error) {
      opening.then((channel) => channel.resume().close()).catch(() => {});
      throw error;
    } finally {
      doubt.stop();
      this.#deadline.stop();
      this.#over.abort();
    }
  }

  failure(what: string): StageError {
    const { id } = this.#session;
    // Before the script starts, a forced command or a locked account may explain itself on either stream.
    const said = (this.#hasStarted ? this.#stderr : `${this.#stderr}${this.#stdout}`).trim();
    const message = `On ${id}, the stage "${this.#spec.name}" ${what}${said ? ':\n' : '.'}${said.replaceAll(/^(?=.)/gm, '  ')}`;
    const next =
      this.#spec.next ?? `Make sure that "ssh HOST sh" gives a shell, then: moss device test ${id}`;
    const advice = this.#hasBegun() || what.startsWith('could not start') ? next : START_UP_ADVICE;
    return new StageError(message, { next: advice, report: this.report, stderr: said });
  }

  #hasBegun(): boolean {
    return this.#hasStarted || this.#stdout.includes(this.#marker);
  }

  /**
   * The script has not begun: the login is slow, or it has become another shell, which waits for its input to end.
   * A command with no input tells the two apart.
   */
  async #testLogin(): Promise<void> {
    if (this.#hasBegun()) return;
    const channel = await this.#session.exec(`echo ${this.#marker}`);
    channel.stderr.resume();
    channel.end();
    const hasRun = (await text(channel)).includes(this.#marker);
    if (!hasRun && !this.#hasBegun())
      this.#over.abort(this.failure('never began: the login runs no command'));
  }

  #converse(channel: ClientChannel, handsOver: boolean, done: (stream?: Duplex) => void): void {
    const read = (chunk: Buffer): void => {
      this.#stdout = (this.#stdout + chunk.toString()).slice(-KEPT_OUTPUT);
      const rest = this.report.take(chunk);
      if (rest === undefined) return;
      if (!handsOver) return this.#send(channel);
      channel.off('data', read);
      const stream = this.#session.streamOver(channel);
      if (rest.length > 0) stream.push(rest);
      done(stream);
    };
    channel.on('data', read);
    channel.on('error', (error: Error) => this.#over.abort(this.failure(`broke off: ${error.message}`)));
    channel.stderr.on('data', (chunk: Buffer) => this.#keepError(chunk));
    channel.on('close', (status?: number | null, signal?: string) => {
      if (this.report.has('finished')) done();
      else
        this.#over.abort(
          this.failure(signal ? `was ended by ${signal}` : `exited early with status ${status ?? 'unknown'}`),
        );
    });
    channel.write(scriptFor(this.#spec, this.#marker));
  }

  /** What comes before the marker is the login shell's chatter. */
  #keepError(chunk: Buffer): void {
    const [before = '', after] = (this.#stderr + chunk.toString()).split(this.#marker);
    this.#hasStarted ||= after !== undefined;
    this.#stderr = (after ?? before).slice(-KEPT_OUTPUT);
  }

  #send(channel: ClientChannel): void {
    const input = this.#spec.input?.();
    if (!input) return;
    let sent = 0;
    input.on('data', (chunk: Buffer) => {
      this.#deadline.restart();
      this.#spec.onSent?.((sent += chunk.length));
    });
    input.on('error', (error) => this.#over.abort(error));
    this.#over.signal.addEventListener('abort', () => input.destroy());
    input.pipe(channel);
  }
}

export async function runStage(session: Session, spec: StageSpec): Promise<Report> {
  const stage = new StageRun(session, spec);
  await stage.run(false);
  return stage.report;
}

/** For a stage that says `ready` and then carries other bytes. */
export async function openStage(
  session: Session,
  spec: StageSpec,
): Promise<{ report: Report; stream: Duplex }> {
  const stage = new StageRun(session, spec);
  const stream = await stage.run(true);
  if (!stream) throw stage.failure('ended before it was ready');
  return { report: stage.report, stream };
}
