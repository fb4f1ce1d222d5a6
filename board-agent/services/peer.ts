// The talk between an agent and a supervisor: lines of JSON, in which either side calls the other. A supervisor runs
// for months beside agents of later versions, so calls and fields are only ever added. It loads no gRPC, to stay small.
import type { Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { messageOf } from '../../shared/error.ts';
import type { ExitStatus } from '../jobs/child.ts';
import type { Lineage } from '../jobs/family.ts';

/** An agent that is silent for this long is frozen, and loses all that it held. */
const SILENCE_MS = 20_000;
const BEAT_MS = 1000;
const MOST_UNSENT_BYTES = 2 ** 20;

/** One of the pipes that a service prints into. */
export interface PipeOffer {
  id: number;
  name: string;
  isStderr: boolean;
  /** Opening this gives the pipe's reading end. */
  path: string;
  relay?: number | undefined;
  isInsideLine: boolean;
}

export interface ServiceProcess {
  name: string;
  lineage: Lineage;
}

/** What each call takes, and what it gives. */
interface Calls {
  /** Stops the service, and keeps it from starting until `resume`, or until the connection ends. */
  hold: [{ baseEnv: Record<string, string> }, { hash: string; by: string }];
  /** For the holder: starts a release that is not the app's own yet, and answers once it is up. */
  prove: [{ tree: string }, { failure: string }];
  /** The same without `before` and `ready`, which the holder's job runs. It borrows the pipes from the start. */
  launch: [{ tree: string }, ServiceProcess[]];
  /** Ends the hold. From here the supervisor runs what app.json names, and keeps it if that is running already. */
  resume: [null, null];
  /** For the holder: makes way for another supervisor. */
  retire: [null, null];
  /** Answers once the service is up, or has failed to start. */
  awaitUp: [null, { failure: string }];
  /** The supervisor stops reading the service's output, and offers each pipe. */
  borrow: [null, ServiceProcess[]];
  /** Fails if the supervisor has taken the pipes back meanwhile. */
  giveBack: [null, null];
  /** What the borrower has read, in base64, for the log. */
  heard: [{ id: number; data: string }, null];
  /** The rest go to the agent. */
  offer: [PipeOffer, null];
  withdraw: [{ id: number }, null];
  ended: [ExitStatus & { reason: string }, null];
}

export type Handlers = {
  [Name in keyof Calls]?: (input: Calls[Name][0]) => Calls[Name][1] | Promise<Calls[Name][1]>;
};

const GONE = "The service's supervisor has gone.";

export class Peer {
  readonly handlers: Handlers = {};
  readonly closed: Promise<undefined>;
  readonly #socket: Socket;
  /** Each takes the line that answers its call, or nothing if none will. */
  readonly #unanswered = new Map<number, (line?: string) => void>();
  #lastId = 0;

  constructor(socket: Socket, side: 'agent' | 'supervisor') {
    this.#socket = socket;
    socket.on('error', () => {}).once('end', () => socket.destroy());
    if (side === 'supervisor') socket.setTimeout(SILENCE_MS, () => socket.destroy());
    const beat = side === 'agent' ? setInterval(() => socket.write('\n'), BEAT_MS) : undefined;
    createInterface({ input: socket })
      .on('line', (line) => this.#take(line))
      .on('error', () => {});
    this.closed = new Promise((resolve) => {
      socket.once('close', () => {
        clearInterval(beat);
        for (const answer of this.#unanswered.values()) answer();
        resolve(undefined);
      });
    });
  }

  async call<Name extends keyof Calls>(name: Name, input: Calls[Name][0]): Promise<Calls[Name][1]> {
    const id = ++this.#lastId;
    const line = await new Promise<string | undefined>((resolve) => {
      if (this.#socket.destroyed) return resolve(undefined);
      this.#unanswered.set(id, resolve);
      this.#send({ id, name, input });
    });
    this.#unanswered.delete(id);
    if (line === undefined) throw new Error(GONE);
    const { output, error }: { output: Calls[Name][1]; error?: string } = JSON.parse(line);
    if (error !== undefined) throw new Error(error);
    return output;
  }

  /** Wants no answer, and is dropped if the other side is far behind. */
  tell<Name extends keyof Calls>(name: Name, input: Calls[Name][0]): void {
    if (this.#socket.writableLength < MOST_UNSENT_BYTES) this.#send({ name, input });
  }

  close(): void {
    this.#socket.destroy();
  }

  #send(message: object): void {
    if (!this.#socket.destroyed) this.#socket.write(`${JSON.stringify(message)}\n`);
  }

  #take(line: string): void {
    let message: { id?: number; name?: keyof Calls; input: never };
    try {
      message = JSON.parse(line);
    } catch {
      // A beat, or the half line of a process that was killed.
      return;
    }
    const { id, name, input } = message;
    if (name === undefined) return this.#unanswered.get(id ?? 0)?.(line);
    const reply = (answer: object): void => (id === undefined ? undefined : this.#send({ id, ...answer }));
    this.#answer(name, input).then(
      (output) => reply({ output }),
      (error: unknown) => reply({ error: messageOf(error) }),
    );
  }

  async #answer(name: keyof Calls, input: never): Promise<unknown> {
    const handle = this.handlers[name];
    if (handle) return handle(input);
    throw new Error(`The service's supervisor is too old for "${name}". Restart the app.`);
  }
}
