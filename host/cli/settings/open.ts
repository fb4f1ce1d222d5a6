// Settings as a command meets them: with the question of trust.
import { currentWorkspace } from '../../../shared/paths.ts';
import { readSettings } from '../../app/settings/trust.ts';
import type { Settings } from '../../config/settings.ts';
import type { ModelFlags } from '../../config/sources.ts';
import type { Trust } from '../../config/trust.ts';
import { askYesNo, canAsk } from '../ask.ts';
import { note, warn } from '../print.ts';

/** One line for each, whatever characters the checkout put in its names. */
export function formatGrants({ grants }: Trust): string {
  const files = [...new Set(grants.map((grant) => grant.file))];
  const width = Math.max(...grants.map((grant) => grant.kind.length));
  const visible = (text: string): string =>
    text.replaceAll(/\p{C}/gu, (sign) => `\\u{${sign.codePointAt(0)?.toString(16)}}`);
  return files
    .flatMap((file) => [
      file,
      ...grants
        .filter((grant) => grant.file === file)
        .map((grant) => `  ${grant.kind.padEnd(width)}  ${visible(grant.summary)}`),
    ])
    .join('\n');
}

/** Shows the list, and asks. Call it only where `canAsk()`. */
export function askForTrust(trust: Trust): Promise<boolean> {
  const lead =
    trust.state === 'changed' ? 'This workspace has changed since you trusted it. It now' : 'This workspace';
  note(`${lead} asks for the following, which can run programs as you and receive your code:`, 'yellow');
  note(formatGrants(trust));
  return askYesNo('Trust it?');
}

/** The settings of the current folder. It asks for trust if it may and can, and says what it held back. */
export function openSettings(flags: ModelFlags = {}, options: { mayAsk?: boolean } = {}): Promise<Settings> {
  const confirmTrust = options.mayAsk && canAsk() ? askForTrust : undefined;
  return readSettings({ workspace: currentWorkspace(), flags }, { warn, confirmTrust });
}
