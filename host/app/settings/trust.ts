// A workspace's own settings can run programs, so they count only once the user has trusted them.
import { type Settings, loadSettings } from '../../config/settings.ts';
import type { ModelFlags } from '../../config/sources.ts';
import { type Trust, describeHeldBack, grantTrust, trustedWorkspaces } from '../../config/trust.ts';
import type { Context } from '../context.ts';

export { grantTrust, revokeTrust } from '../../config/trust.ts';

export interface TrustContext extends Pick<Context, 'warn'> {
  /** Shows what the workspace asks for, and asks whether to trust it. Without it, that stays held back. */
  confirmTrust?: (trust: Trust) => Promise<boolean>;
}

/** The settings in force in a workspace. It warns of what it ignored or held back. */
export async function readSettings(
  { workspace, flags }: { workspace: string; flags?: ModelFlags },
  { warn, confirmTrust }: TrustContext,
): Promise<Settings> {
  let settings = loadSettings(workspace, flags);
  if (settings.trust.heldBack.length > 0 && (await confirmTrust?.(settings.trust))) {
    await grantTrust(settings.trust);
    settings = loadSettings(workspace, flags);
  }
  for (const warning of [...settings.warnings, describeHeldBack(settings.trust)])
    if (warning) warn?.(warning);
  return settings;
}

/** What a workspace asks for, and whether it is trusted. */
export function readTrust(workspace: string, { warn }: TrustContext): Trust {
  const { trust, warnings } = loadSettings(workspace);
  for (const warning of warnings) warn?.(warning);
  return trust;
}

export function listTrusted(): { workspace: string; trustedAt: number }[] {
  return Object.entries(trustedWorkspaces()).map(([workspace, { trustedAt }]) => ({ workspace, trustedAt }));
}
