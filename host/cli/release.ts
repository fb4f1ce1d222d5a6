// What `device deploy` and `device rollback` show.
import { Exit } from '../../shared/error.ts';
import { harmless } from '../../shared/text.ts';
import { describeRelease, type ReleaseResult } from '../device/deploy/release.ts';
import type { UploadOptions } from '../device/deploy/upload.ts';
import type { LinkOptions } from '../device/link/link.ts';
import { clearLiveLine, note, print, printJson } from './print.ts';

/** An upload shares the link's progress bar. */
export function uploadOptions({ signal, onProgress }: LinkOptions): UploadOptions {
  signal?.addEventListener('abort', () => {
    note('If the switch has begun, the board still finishes it, and goes back unless it proves healthy.');
  });
  return {
    signal,
    onProgress(progress) {
      if (progress.type === 'step') return note(harmless(progress.text), 'dim');
      const { sentBytes: doneBytes, totalBytes } = progress;
      onProgress?.({ kind: 'transfer', what: 'Sending', doneBytes, totalBytes });
    },
  };
}

export function showRelease(result: ReleaseResult, asJson = false): void {
  clearLiveLine();
  process.exitCode = result.ok ? Exit.ok : Exit.failed;
  if (asJson) printJson(result);
  else print(harmless(describeRelease(result)));
}
