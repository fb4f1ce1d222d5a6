// The user's hooks that follow the end of a run.
import { describeError } from '../../shared/error.ts';
import { loadSettings } from '../config/settings.ts';
import { describeHeldBack } from '../config/trust.ts';
import type { Agent } from '../conversation/agent.ts';
import type { RunRecord } from '../ledger/record.ts';

/** For work with a model. It ends only once its runs' hooks have, so that the caller may exit at once. */
export async function awaitingHooks<T>(agent: Agent, work: (agent: Agent) => Promise<T>): Promise<T> {
  const waits: (() => Promise<void>)[] = [];
  const attend: Agent['attend'] = (run) => {
    const wait = agent.attend?.(run) ?? (async () => {});
    waits.push(wait);
    return wait;
  };
  try {
    return await work({ ...agent, attend });
  } finally {
    await Promise.all(waits.map((wait) => wait()));
  }
}

/** For a run with no model, such as a check. It never throws, and gives the record back. */
export async function runVerdictHooks(
  workspace: string,
  record: RunRecord,
  warn: (text: string) => void = () => {},
): Promise<RunRecord> {
  if (record.verdict === null) return record;
  try {
    const settings = loadSettings(workspace);
    const heldBack = describeHeldBack(settings.trust);
    if (heldBack && settings.trust.heldBack.some(({ kind }) => kind === 'hook')) warn(heldBack);
    if (Object.keys(settings.hooks).length === 0 && settings.plugins.length === 0) return record;
    const [{ Dispatcher }, { loadHooks }, { hookHost }] = await Promise.all([
      import('../extensions/hooks/dispatcher.ts'),
      import('../extensions/load.ts'),
      import('./agent/hook-shell.ts'),
    ]);
    await new Dispatcher(hookHost(settings, loadHooks(settings, [])), record.runId, warn).verdict(record);
  } catch (error) {
    warn(`No Verdict hook was run. ${describeError(error)}`);
  }
  return record;
}
