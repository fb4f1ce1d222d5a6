/** For other people's code, which may ignore its signal: an abort rejects at once, and the work is left behind. */
export function untilAborted<T>(work: () => T | Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const leave = (): void => reject(signal?.reason);
    signal?.addEventListener('abort', leave);
    void (async () => work())()
      .then(resolve, reject)
      .finally(() => signal?.removeEventListener('abort', leave));
  });
}
