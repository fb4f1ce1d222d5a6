import { describeError } from '../../shared/error.ts';
import { loadSettings } from '../config/settings.ts';
import { describeHeldBack } from '../config/trust.ts';
import type { RunRecord } from '../ledger/record.ts';

/** Runs the Verdict hooks for a run that no agent attended, such as a check. It never throws. */
export async function observeVerdict(
  workspace: string,
  record: RunRecord,
  warn: (text: string) => void,
): Promise<void> {
  if (record.verdict === null) return;
  try {
    const settings = loadSettings(workspace);
    const heldBack = describeHeldBack(settings.trust);
    if (heldBack && settings.trust.heldBack.some(({ kind }) => kind === 'hook')) warn(heldBack);
    if (Object.keys(settings.hooks).length === 0 && settings.plugins.length === 0) return;
    const [{ Dispatcher }, { loadHooks }, { hookHost }] = await Promise.all([
      import('../extensions/hooks/dispatcher.ts'),
      import('../extensions/load.ts'),
      import('./agent/hook-shell.ts'),
    ]);
    await new Dispatcher(hookHost(settings, loadHooks(settings, [])), record.runId, warn).verdict(record);
  } catch (error) {
    warn(`No Verdict hook was run. ${describeError(error)}`);
  }
}
