// The way to a board's agent through SSH: a forwarded socket where the server allows it, or else a relay.
import { once } from 'node:events';
import { posix } from 'node:path';
import type { Duplex } from 'node:stream';
import * as z from 'zod';
import { AGENT_FOLDER, agentFile, socketPath } from '../../../shared/agent-folder.ts';
import type { Device } from '../registry/device.ts';
import { type LinkOptions, patienceMs, Refusal } from '../link/link.ts';
import { type AgentBundle, agentBundle } from '../link/local.ts';
import { updateDevice } from '../registry/registry.ts';
import type { Terminal, TerminalRequest, Transport } from '../link/transport.ts';
import { Dialler } from './dialler.ts';
import type { Report } from './report.ts';
import type { Session } from './session.ts';
import { openStage, runStage, StageError, type StageSpec } from './stage.ts';

export interface SshOptions extends Omit<LinkOptions, 'signal'> {
  /** Looks over the board's folder, Node and agent file even if the agent is running. */
  isThorough?: boolean;
  agent?: AgentBundle;
}

interface HolderOptions {
  /** Once the login has ended, everything fails as it did. */
  dialsOnce?: boolean;
}

const addressSchema = z.object({ socket: z.string() });

export class SshTransport implements Transport {
  readonly dialler: Dialler;
  readonly #device: Device;
  readonly #options: LinkOptions;
  readonly #agent: AgentBundle;
  readonly #dialsOnce: boolean;
  readonly #closed = new AbortController();
  #lastSeen: Device['lastSeen'];
  #needsSurvey: boolean;
  #session: Session | undefined;
  #socket: string | undefined;
  #spare: Duplex | undefined;
  #refusal: Refusal | undefined;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(
    device: Device,
    {
      isThorough = false,
      agent = agentBundle(),
      prompt,
      onProgress,
      typed,
      dialsOnce = false,
    }: SshOptions & HolderOptions = {},
  ) {
    this.#device = device;
    this.#options = { prompt, onProgress, typed, signal: this.#closed.signal };
    this.#agent = agent;
    this.#needsSurvey = isThorough;
    this.dialler = new Dialler(device, this.#options);
    this.#dialsOnce = dialsOnce;
    this.#lastSeen = device.lastSeen?.user === this.dialler.user ? device.lastSeen : undefined;
  }

  /** Reaches the agent now, and keeps the stream for the first `open`. */
  async connect(): Promise<void> {
    this.#spare = await this.open();
  }

  /** One at a time, so that callers share one login and one bootstrap. */
  open(): Promise<Duplex> {
    const opening = this.#queue.then(() => this.#open());
    this.#queue = opening.catch(() => {});
    return opening;
  }

  async terminal(request: TerminalRequest): Promise<Terminal> {
    return (await this.session()).terminal(request);
  }

  async runStage(spec: StageSpec): Promise<Report> {
    return runStage(await this.session(), spec);
  }

  close(): void {
    this.#closed.abort();
  }

  /** The login that is open, or a new one. */
  async session(): Promise<Session> {
    if (this.#session?.ended.aborted === false) return this.#session;
    if (this.#dialsOnce) this.#session?.ended.throwIfAborted();
    if (this.#refusal) throw this.#refusal;
    try {
      this.#socket = undefined;
      return (this.#session = await this.dialler.dial());
    } catch (error) {
      if (error instanceof Refusal) {
        this.#refusal = error;
        // A wrong password must not be what the next login tries.
        this.#options.typed?.clear();
      }
      throw error;
    }
  }

  async #open(): Promise<Duplex> {
    const spare = this.#spare;
    this.#spare = undefined;
    if (spare && !spare.destroyed) return spare;
    const earlier = this.#session;
    const session = await this.session();
    try {
      return (await this.#forward(session)) ?? (await this.#launch(session));
    } catch (error) {
      // An idle link can die unnoticed. That is no reason to fail a call which has not begun.
      if (session === earlier && session.ended.aborted && !this.#closed.signal.aborted) return this.#open();
      throw error;
    }
  }

  /** The warm path: one round trip, and no wait for the board's shell. */
  async #forward(session: Session): Promise<Duplex | undefined> {
    if (this.#socket !== undefined) return session.forward(this.#socket);
    if (this.#needsSurvey || !this.#lastSeen) return undefined;
    const { folder } = this.#lastSeen;
    const socket = socketPath(folder, this.#agent.hash, 0);
    // A long path is moved to /tmp, where only the board can tell whose socket it is.
    if (!socket.startsWith(folder + posix.sep)) return undefined;
    const forwarding = session.forward(socket);
    const woken = turnOffNagle(session, forwarding);
    const stream = await forwarding;
    if (stream) this.#socket = socket;
    else await woken;
    return stream;
  }

  async #launch(session: Session): Promise<Duplex> {
    if (!this.#needsSurvey && this.#lastSeen) {
      try {
        return await this.#relay(session, '');
      } catch (error) {
        if (!(error instanceof StageError)) throw error;
      }
    }
    const { bootstrap } = await import('../link/bootstrap.ts');
    const stream = await this.#relay(
      session,
      await bootstrap(session, this.#device, this.#agent, this.#options),
    );
    this.#needsSurvey = false;
    return stream;
  }

  /** The relay starts the agent if need be. It costs the board a process, so a forwarded socket replaces it. */
  async #relay(session: Session, node: string): Promise<Duplex> {
    const { id, agentDir = AGENT_FOLDER } = this.#device;
    const { report, stream } = await openStage(session, {
      name: 'launch',
      variables: { DIR: agentDir, AGENT: agentFile('', this.#agent.hash), NODE: node },
      next: `Read agent.log in the agent's folder on the board, then: moss device test ${id}`,
    });
    const folder = posix.normalize(report.text('folder'));
    this.#socket = addressSchema.parse(JSON.parse(report.text('ready'))).socket;
    const [forwarded] = await Promise.all([session.forward(this.#socket), this.#remember(folder)]);
    if (forwarded) stream.destroy();
    const detail = `${this.#agent.hash} in ${folder}, over ${forwarded ? 'a forwarded socket' : 'a relay'}`;
    this.#options.onProgress?.({ kind: 'stage', stage: 'agent', detail });
    return forwarded ?? stream;
  }

  async #remember(folder: string): Promise<void> {
    if (this.#lastSeen?.folder === folder) return;
    const lastSeen = (this.#lastSeen = { user: this.dialler.user, folder });
    // This only saves time later, so a device list that cannot be written stops nothing.
    await updateDevice(this.#device.id, (device) => ({ ...device, lastSeen })).catch(() => {});
  }
}

/** OpenSSH delays small replies by 40 ms until a command has run on the connection. */
async function turnOffNagle(session: Session, asked: Promise<unknown>): Promise<void> {
  try {
    // Sent after the server's first packet, the request also acknowledges that, which frees the replies behind it.
    await Promise.race([session.heard(), asked]);
    const channel = await session.exec('true');
    channel.stderr.resume();
    await once(channel.resume(), 'close', { signal: AbortSignal.timeout(patienceMs()) });
  } catch {
    // Ignore the error: the next stage runs into it too, and reports it.
  }
}
