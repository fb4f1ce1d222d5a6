import { homedir } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';

/** Where the user's settings, devices and trusted workspaces are kept. It may not exist yet. */
export function configDir(): string {
  const { MOSS_CONFIG_DIR, XDG_CONFIG_HOME, APPDATA } = process.env;
  if (MOSS_CONFIG_DIR) return resolve(MOSS_CONFIG_DIR);
  const platformFolder = process.platform === 'win32' ? APPDATA : XDG_CONFIG_HOME;
  // A relative folder would lie inside the workspace, where a checkout could supply it.
  return join(
    platformFolder && isAbsolute(platformFolder) ? platformFolder : join(homedir(), '.config'),
    'moss',
  );
}
