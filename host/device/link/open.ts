import { setImmediate } from 'node:timers/promises';
import { untilAborted } from '../../../shared/abort.ts';
import { Board } from './board.ts';
import { isSameId, LOCAL } from '../registry/id.ts';
import { DeviceLink, type DeviceLinkOptions } from './device-link.ts';
import type { LinkOptions } from './link.ts';
import type { Prompt } from './prompt.ts';

export type OpenOptions = LinkOptions & DeviceLinkOptions;

/** The signal ends only this first connection: after a Ctrl+C the link is still needed to stop the job. */
export async function connectDevice(id: string, { signal, ...options }: OpenOptions): Promise<DeviceLink> {
  signal?.throwIfAborted();
  const transport = new DeviceLink(id, options);
  const close = (): void => transport.close();
  signal?.addEventListener('abort', close);
  try {
    await transport.connect();
    return transport;
  } catch (error) {
    close();
    throw signal?.aborted ? signal.reason : error;
  } finally {
    signal?.removeEventListener('abort', close);
  }
}

/** Logs in for work in the board's shell, which needs no agent. The signal ends that work too. */
export async function withLogin<T>(
  id: string,
  options: LinkOptions,
  use: (link: DeviceLink) => Promise<T>,
): Promise<T> {
  const link = await connectDevice(id, { ...options, needsAgent: false });
  return untilAborted(() => use(link), options.signal).finally(() => link.close());
}

/** Opens a device while other work goes on. That work's failure comes first, and nobody is asked before its end. */
export async function logInDuring<T>(
  work: Promise<T>,
  id: string,
  { prompt, signal, ...options }: OpenOptions,
): Promise<[T, Board]> {
  const failed = new AbortController();
  const patient: Prompt | undefined = prompt && {
    line: (...question) => work.then(() => prompt.line(...question)),
    secret: (...question) => work.then(() => prompt.secret(...question)),
    confirm: (...question) => work.then(() => prompt.confirm(...question)),
  };
  const either = AbortSignal.any([failed.signal, ...(signal ? [signal] : [])]);
  // Work that fails at once has cost no login.
  const opening = setImmediate(undefined, { signal: either }).then(() =>
    openDevice(id, { ...options, prompt: patient, signal: either }),
  );
  opening.catch(() => {});
  try {
    return [await work, await opening];
  } catch (error) {
    failed.abort(error);
    await opening.then(
      (board) => board.close(),
      () => {},
    );
    throw error;
  }
}

/** Logs in to a registered board, or takes `local`, and has its agent running. Close the Board when done. */
export async function openDevice(id: string, options: OpenOptions = {}): Promise<Board> {
  if (!isSameId(id, LOCAL)) {
    const link = await connectDevice(id, options);
    return new Board(link.id, link);
  }
  const { keepDeviceSecrets } = await import('../registry/registry.ts');
  const { localTransport } = await import('./local.ts');
  keepDeviceSecrets();
  return new Board(LOCAL, localTransport());
}
