import { join } from 'node:path';
import { configDir } from '../workspace/config-dir.ts';

export { configDir };

export function configPath(): string {
  return join(configDir(), 'config.json');
}

export function mcpLoginsPath(): string {
  return join(configDir(), 'mcp-logins.json');
}
