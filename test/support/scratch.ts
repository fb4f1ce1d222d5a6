import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

// Short, because the path of a Unix socket ends at 108 bytes.
export const SCRATCH_ROOT = realpathSync(mkdtempSync(join(tmpdir(), 'moss-')));

export type Files = Record<string, string | Uint8Array>;

export function writeFiles(dir: string, files: Files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), content, { mode: String(content).startsWith('#!') ? 0o755 : 0o644 });
  }
}

/** A new folder holding these files. It is removed when the test run ends. */
export function scratch(files: Files = {}) {
  const dir = mkdtempSync(join(SCRATCH_ROOT, 'd'));
  writeFiles(dir, files);
  return dir;
}

export function removeScratch() {
  rmSync(SCRATCH_ROOT, { recursive: true, force: true, maxRetries: 5 });
}
