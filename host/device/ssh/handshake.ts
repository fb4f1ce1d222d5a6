// One SSH connection to one host: reach it, check its key, log in.
import type { Duplex } from 'node:stream';
import ssh2, {
  type AnyAuthMethod,
  type AuthenticationType,
  type Client,
  type ServerHostKeyAlgorithm,
} from 'ssh2';
import { hasCode, messageOf } from '../../../shared/error.ts';
import type { Device } from '../registry/device.ts';
import { Deadline, type LinkOptions, patienceMs, Refusal } from '../link/link.ts';
import { LinkError } from '../link/transport.ts';
import { fingerprintOf, type HostKey } from './known-hosts.ts';
import type { Exchange, Login } from './login.ts';
import { nameOf } from './pins.ts';
import type { Hop } from './route.ts';
import { openSocket } from './socket.ts';

export interface Handshake extends LinkOptions {
  device: Device;
  hop: Hop;
  via: Client | undefined;
  /** For a ProxyCommand. */
  env: NodeJS.ProcessEnv;
  /** The types of host key to ask for, best first. */
  keyTypes: string[];
  admit(shown: HostKey): Promise<void>;
  /** Without it the connection ends once the key has been seen. */
  login: Login | undefined;
}

export interface Connection {
  client: Client;
  /** Destroying it ends the connection at once, even one that has stalled. */
  socket: Duplex;
}

/** A board whose DNS is down takes its time over a login, and a wrong password is answered slowly on purpose. */
const LOGIN_PATIENCE = 3;

const ALGORITHMS = new Map<string, ServerHostKeyAlgorithm[]>([
  ['ssh-ed25519', ['ssh-ed25519']],
  ['ecdsa-sha2-nistp256', ['ecdsa-sha2-nistp256']],
  ['ecdsa-sha2-nistp384', ['ecdsa-sha2-nistp384']],
  ['ecdsa-sha2-nistp521', ['ecdsa-sha2-nistp521']],
  ['ssh-rsa', ['rsa-sha2-512', 'rsa-sha2-256', 'ssh-rsa']],
]);

export const KEY_TYPES = [...ALGORITHMS.keys()];

function causeOf(error: unknown): string {
  if (error instanceof AggregateError) return causeOf(error.errors[0]);
  if (hasCode(error, 'ECONNREFUSED')) return 'the connection was refused, so no SSH server listens there';
  if (hasCode(error, 'ENOTFOUND', 'EAI_AGAIN')) return 'its name cannot be resolved';
  if (hasCode(error, 'EHOSTUNREACH', 'ENETUNREACH')) return 'there is no route to it';
  if (hasCode(error, 'ECONNRESET', 'EPIPE')) return 'it closed the connection';
  return messageOf(error).replace(/\.$/, '');
}

function unreachable({ device, hop }: Handshake, cause: unknown): LinkError {
  return new LinkError(`Cannot reach ${nameOf(device, hop)}: ${causeOf(cause)}.`, {
    next: `Check its power, network, address and port, then: moss device test ${device.id}`,
    cause,
  });
}

function hostKeyOf(blob: Buffer): HostKey {
  return { type: blob.toString('latin1', 4, 4 + blob.readUInt32BE()), fingerprint: fingerprintOf(blob) };
}

/** The host hung up while the person was being asked, as sshd does after two minutes. */
class LateAnswer extends Error {
  readonly answerTo: (question: string) => string | undefined;

  constructor(asked: string, answer: string) {
    super('The host hung up before the answer came.');
    this.answerTo = (question) => (question === asked ? answer : undefined);
  }
}

/** Settles once; whichever way it fails, nothing is left open. */
class Attempt {
  readonly #plan: Handshake;
  readonly #client = new ssh2.Client();
  readonly #failed = new AbortController();
  readonly #exchange: Exchange;
  #deadline: Deadline;
  #isLoggingIn = false;
  #question: { hasLostHost: boolean } | undefined;
  #late: LateAnswer | undefined;

  constructor(plan: Handshake, late: LateAnswer | undefined) {
    this.#plan = plan;
    this.#late = late;
    this.#exchange = {
      methods: [],
      ask: plan.prompt && ((question, isSecret) => this.#ask(question, isSecret)),
    };
    this.#deadline = new Deadline(patienceMs(), (waited) =>
      this.#lose(new Error(`no SSH answer within ${waited}`)),
    );
  }

  async run(): Promise<Connection> {
    const { signal, hop, via, env } = this.#plan;
    const abort = (): void => this.#fail(signal?.reason);
    signal?.addEventListener('abort', abort);
    const opening = openSocket(hop, via, env);
    try {
      return await new Promise<Connection>((resolve, reject) => {
        this.#failed.signal.addEventListener('abort', () => reject(this.#failed.signal.reason));
        opening.then((socket) => this.#connect(socket, resolve)).catch((error: unknown) => this.#lose(error));
      });
    } catch (error) {
      opening.then((socket) => socket.destroy()).catch(() => {});
      throw error;
    } finally {
      this.#deadline.stop();
      signal?.removeEventListener('abort', abort);
    }
  }

  #fail(error: unknown): void {
    this.#failed.abort(error);
  }

  #lose(error: unknown): void {
    // The question stays open. Otherwise a password that is being typed would land in the person's shell.
    if (this.#question) return void (this.#question.hasLostHost = true);
    const { login } = this.#plan;
    const isTurnedAway = this.#isLoggingIn && /too many auth/i.test(messageOf(error));
    this.#fail(
      login && isTurnedAway
        ? new TooManyTries(login.refusal(this.#exchange))
        : unreachable(this.#plan, error),
    );
  }

  #connect(socket: Duplex, onReady: (connection: Connection) => void): void {
    const { hop, keyTypes, login } = this.#plan;
    const client = this.#client;
    const attempts = login?.attempts(this.#exchange);
    // A key that could not sign is skipped. Login has recorded the reason.
    client.on('error', (error) => error.level === 'agent' || this.#lose(error));
    client.on('close', () => this.#lose(new Error('it closed the connection')));
    client.on('ready', () => onReady({ client, socket }));
    client.on('change password', () => this.#fail(this.#expiredPassword()));
    // Only a finished exchange proves that the host holds the key it showed, so it is judged after that.
    let shown: HostKey | undefined;
    let admitted: Promise<void> | undefined;
    client.connect({
      sock: socket,
      username: hop.user,
      readyTimeout: 0,
      keepaliveInterval: patienceMs() / 2,
      keepaliveCountMax: 3,
      algorithms: { serverHostKey: keyTypes.flatMap((type) => ALGORITHMS.get(type) ?? []) },
      hostVerifier: (blob: Buffer) => {
        this.#plan.onHostKey?.(blob);
        return (shown ??= hostKeyOf(blob)).fingerprint === fingerprintOf(blob);
      },
      authHandler: (methods: AuthenticationType[] | null, _isPartial, next) => {
        if (methods) this.#exchange.methods = methods;
        admitted ??= this.#admit(shown);
        admitted
          .then(async () => (attempts ? next(await this.#nextOf(attempts)) : onReady({ client, socket })))
          .catch((error: unknown) => this.#fail(error));
      },
    });
  }

  async #admit(shown: HostKey | undefined): Promise<void> {
    if (!shown) throw unreachable(this.#plan, new Error('it showed no host key'));
    this.#deadline.stop();
    await this.#plan.admit(shown);
    this.#isLoggingIn = true;
    this.#deadline = new Deadline(patienceMs() * LOGIN_PATIENCE, (waited) =>
      this.#lose(new Error(`the login got no answer within ${waited}`)),
    );
  }

  async #nextOf(attempts: AsyncGenerator<AnyAuthMethod>): Promise<AnyAuthMethod> {
    const attempt = await attempts.next();
    this.#failed.signal.throwIfAborted();
    if (attempt.done) throw this.#plan.login?.refusal(this.#exchange);
    return attempt.value;
  }

  /** Time spent waiting for the user's answer does not count towards the board's time-out. */
  async #ask(question: string, isSecret: boolean): Promise<string> {
    const ready = this.#late?.answerTo(question);
    if (ready !== undefined) {
      this.#late = undefined;
      return ready;
    }
    this.#deadline.stop();
    const asked = (this.#question = { hasLostHost: false });
    try {
      const { prompt } = this.#plan;
      const answer = (await prompt?.[isSecret ? 'secret' : 'line'](question, this.#failed.signal)) ?? '';
      if (asked.hasLostHost) throw new LateAnswer(question, answer);
      this.#deadline.restart();
      return answer;
    } catch (error) {
      this.#fail(error);
      throw error;
    } finally {
      this.#question = undefined;
    }
  }

  #expiredPassword(): Refusal {
    const { device, hop } = this.#plan;
    return new Refusal(
      `The password of ${hop.user} on ${nameOf(device, hop)} has expired.`,
      'Log in once with ssh to set a new one.',
    );
  }
}

/** The host hung up before every credential had had its turn. */
export class TooManyTries extends Refusal {
  constructor(refusal: Refusal) {
    super(`${refusal.message}\n  It hung up after too many attempts.`, refusal.next ?? '');
  }
}

/** An answer that came too late for one connection is used for the next, once its host key has passed. */
export async function handshake(plan: Handshake, late?: LateAnswer): Promise<Connection> {
  plan.signal?.throwIfAborted();
  try {
    return await new Attempt(plan, late).run();
  } catch (error) {
    if (!(error instanceof LateAnswer)) throw error;
    return handshake(plan, error);
  }
}
