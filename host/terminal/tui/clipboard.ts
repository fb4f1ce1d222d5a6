// A terminal pastes only text, so an image is fetched from the system's clipboard, and goes into the prompt as a file.
import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { hasCode, refuse } from '../../../shared/error.ts';
import { childEnvironment } from '../../../shared/secrets.ts';
import { matchesKey } from '../pi.ts';

const PNG = Buffer.from('\x89PNG', 'latin1');
const LIMITS = { timeout: 5000, maxBuffer: 64 * 2 ** 20, encoding: 'buffer' } as const;
const POWERSHELL =
  'Add-Type -AssemblyName System.Windows.Forms; $s = New-Object IO.MemoryStream; ' +
  "[Windows.Forms.Clipboard]::GetImage().Save($s, 'Png'); [Convert]::ToBase64String($s.ToArray())";

interface Reader {
  program: string;
  args: string[];
  decode?: (printed: string) => Buffer;
}

function readers(): Reader[] {
  if (process.platform === 'darwin') {
    const decode = (printed: string): Buffer => Buffer.from(/PNGf(\w+)/.exec(printed)?.[1] ?? '', 'hex');
    return [{ program: 'osascript', args: ['-e', 'the clipboard as «class PNGf»'], decode }];
  }
  const windows: Reader = {
    program: 'powershell.exe',
    args: ['-NoProfile', '-STA', '-Command', POWERSHELL],
    decode: (printed) => Buffer.from(printed, 'base64'),
  };
  if (process.platform === 'win32') return [windows];
  return [
    { program: 'wl-paste', args: ['--type', 'image/png'] },
    { program: 'xclip', args: ['-selection', 'clipboard', '-target', 'image/png', '-out'] },
    ...(process.env.WSL_DISTRO_NAME ? [windows] : []),
  ];
}

async function readImage(): Promise<Buffer> {
  let hasReader = false;
  for (const { program, args, decode } of readers()) {
    try {
      const { stdout } = await promisify(execFile)(program, args, { ...LIMITS, env: childEnvironment() });
      const bytes = decode?.(stdout.toString()) ?? stdout;
      if (bytes.subarray(0, PNG.length).equals(PNG)) return bytes;
      hasReader = true;
    } catch (error) {
      hasReader ||= !hasCode(error, 'ENOENT');
    }
  }
  refuse(
    hasReader ? "This machine's clipboard holds no image." : 'Pasting an image needs wl-paste or xclip.',
    'Drag the file here, or name it with @.',
  );
}

/** Windows Terminal keeps Ctrl+V for itself. Some terminals send an empty paste where the clipboard has no text. */
export const asksForImage = (data: string): boolean =>
  matchesKey(data, 'ctrl+v') || matchesKey(data, 'alt+v') || data === '\x1b[200~\x1b[201~';

export class Clipboard {
  #folder: string | undefined;
  #count = 0;

  /** Gives the file's path. It lasts until moss exits: the conversation keeps its own copy. */
  async saveImage(): Promise<string> {
    const bytes = await readImage();
    if (this.#folder === undefined) {
      const folder = (this.#folder = mkdtempSync(join(tmpdir(), 'moss-')));
      process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
    }
    const path = join(this.#folder, `pasted-${++this.#count}.png`);
    writeFileSync(path, bytes);
    return path;
  }
}
