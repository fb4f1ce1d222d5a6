import { configDir } from '../config/folder.ts';
import type { Settings } from '../config/settings.ts';
import { createPolicy, type Mode, type Policy } from '../policy/policy.ts';
import { hasSandbox } from '../tools/sandbox.ts';

/** What a caller permits for one process, on top of the settings. */
export interface PermissionOptions {
  permissionMode?: Mode;
  readOnly?: boolean;
  workspaceWrite?: boolean;
  allow?: string[];
  deny?: string[];
  trustDevice?: boolean;
}

/** Throws if a rule is malformed. */
export function policyFor({ workspace, permissions }: Settings, options: PermissionOptions = {}): Policy {
  const { permissionMode = permissions.mode, allow = [], deny = [], trustDevice } = options;
  const confinement = options.readOnly ? 'read-only' : options.workspaceWrite ? 'workspace-write' : 'none';
  return createPolicy({
    workspace,
    mode: permissionMode,
    confinement,
    hasSandbox: confinement !== 'none' && hasSandbox(),
    rules: {
      allow: [...permissions.allow, ...allow],
      ask: permissions.ask,
      deny: [...permissions.deny, ...deny],
    },
    trustDevice,
    configDir: configDir(),
  });
}
