import { configDir } from '../../config/folder.ts';
import type { Settings } from '../../config/settings.ts';
import { limitsIn } from '../../conversation/limits.ts';
import type { Entry } from '../../ledger/events.ts';
import { createPolicy, stricterMode, type Mode, type Policy, MODES } from '../../policy/policy.ts';
import { hasSandbox } from '../../tools/shell/sandbox.ts';

export { MODES };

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
    deniedByCaller: deny,
    trustDevice,
    configDir: configDir(),
  });
}

/** The options that hold a resumed run to what it was held to, and how to say so. Undefined where `now` does. */
export function restoredLimits(
  now: Policy,
  entries: readonly Entry[],
): { options: PermissionOptions; notice: string } | undefined {
  const { mode, confinement, deny } = limitsIn(entries);
  const { deniedByCaller = [] } = now;
  const permissionMode = stricterMode(mode, now.mode);
  const readOnly = [confinement, now.confinement].includes('read-only');
  const workspaceWrite = !readOnly && [confinement, now.confinement].includes('workspace-write');
  const added = deny.filter((rule) => !deniedByCaller.includes(rule));
  const isNarrower = readOnly
    ? now.confinement !== 'read-only'
    : workspaceWrite && now.confinement === 'none';
  const back = [
    ...(permissionMode === now.mode ? [] : [`mode ${permissionMode}`]),
    ...(isNarrower ? [`--${confinement}`] : []),
    ...added.map((rule) => `--deny ${rule}`),
  ];
  if (back.length === 0) return undefined;
  return {
    options: { permissionMode, readOnly, workspaceWrite, deny: [...deniedByCaller, ...added] },
    notice: `As when it last ran: ${back.join(', ')}. To choose anew, resume with --permission-mode.`,
  };
}
