// A host's long calls on a folder or an app. Each waits its turn, and then goes on to its own end.
import { PassThrough } from 'node:stream';
import { Exit, hasCode, MossError } from '../../shared/error.ts';
import type { ReleaseOutcome } from '../../shared/generated/moss/board/v1/ReleaseOutcome.ts';
import type { RollbackRequest__Output } from '../../shared/generated/moss/board/v1/RollbackRequest.ts';
import type { UploadEvent } from '../../shared/generated/moss/board/v1/UploadEvent.ts';
import { takeLock } from '../lock.ts';
import type { Context } from '../routes.ts';
import { appHome } from './home.ts';
import type { Visit } from './switch.ts';
import { Runner } from './trial.ts';
import { DeployTurn } from './turn.ts';
import type { Caller } from './upload.ts';

export function explainFullDisk(error: unknown): never {
  if (!hasCode(error, 'ENOSPC', 'EDQUOT')) throw error;
  throw new MossError(Exit.device, "The board's disk is full, so the change was not made.", {
    next: 'Free some space there, or add the device again with --agent-dir on a larger disk.',
  });
}

export class Visits {
  readonly #context: Context;
  readonly #turn: DeployTurn;

  constructor(context: Context) {
    this.#context = context;
    this.#turn = new DeployTurn(context.jobs.reservations);
  }

  /** Waits for a measurement, and for whoever has reserved the board. */
  async *inTurn(
    { app, holder, by, baseEnv }: Pick<RollbackRequest__Output, 'app' | 'holder' | 'by' | 'baseEnv'>,
    signal: AbortSignal,
    work: (visit: Visit) => Promise<ReleaseOutcome>,
  ): AsyncGenerator<UploadEvent> {
    const home = appHome(this.#context.folder, app);
    const runner = new Runner(this.#context.jobs, home, baseEnv);
    const takeTurn = (tell: Caller['tell']): Promise<() => void> =>
      this.#turn.take({
        holder,
        by,
        signal,
        onNote: (note) => tell({ note }),
        onWaiting: (other) => tell({ step: `Waiting for ${other}` }),
      });
    const release = async (caller: Caller): Promise<UploadEvent> => ({
      released: await work({ ...caller, home, runner }),
    });
    yield* this.holding(home, signal, release, takeTurn);
  }

  /** For a host that holds the measurement lock already. */
  async *inReservedTurn(
    app: string,
    signal: AbortSignal,
    work: (visit: Visit) => Promise<UploadEvent>,
  ): AsyncGenerator<UploadEvent> {
    const home = appHome(this.#context.folder, app);
    const runner = new Runner(this.#context.jobs, home, {});
    yield* this.holding(home, signal, (caller) => work({ ...caller, home, runner }));
  }

  /** Does the work under its folder's lock, whether or not the host stays to listen. */
  async *holding(
    home: string,
    signal: AbortSignal,
    work: (caller: Caller) => Promise<UploadEvent>,
    takeTurn: (tell: Caller['tell']) => Promise<() => void> = async () => () => {},
  ): AsyncGenerator<UploadEvent> {
    const events = new PassThrough({ objectMode: true });
    const tell = (event: UploadEvent): void => void events.write(event);
    const onWaiting = (): void => tell({ step: 'Waiting for another deploy to the same folder' });
    const locked = (): Promise<UploadEvent> =>
      takeLock(`deploy ${home}`, { signal, onWaiting }).then((release) =>
        work({ signal, tell }).finally(release),
      );
    const done = takeTurn(tell)
      .then((endTurn) => locked().finally(endTurn))
      .finally(this.#context.stayAwake())
      .finally(() => events.end());
    done.catch(() => {});
    yield* events.iterator({ destroyOnReturn: false });
    yield await done.catch(explainFullDisk);
  }
}
