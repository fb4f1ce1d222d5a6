// Evidence that the model's later edits made stale is taken again by moss, and costs the model no turn.
import { messageOf } from '../../../shared/error.ts';
import { shorten } from '../../conversation/output.ts';
import { Permissions } from '../../conversation/permissions.ts';
import type { ToolContext } from '../../conversation/tool.ts';
import type { Effect } from '../../policy/effect.ts';
import { confinementOf } from '../../policy/policy.ts';
import { goalTools, RECORD_EVIDENCE } from '../tools.ts';
import { workspaceDigest } from '../workspace-digest.ts';
import { judgeContract, staleMetrics } from './contract.ts';
import type { Attempt, AttemptResult } from './finding.ts';

const LONGEST_OUTPUT = 3200;

/** Gives what did not pass. Only what the model has run once is run again, so hooks have seen each command. */
async function renew(
  { run, terms, policy, user, agent, signal }: Attempt,
  metrics: string[],
): Promise<string[]> {
  const permissions = new Permissions(run, policy, {}, user, agent?.approverFor?.(run));
  const authorize = (...effects: Effect[]): Promise<void> =>
    permissions.authorize({ callId: 'acceptance', tool: RECORD_EVIDENCE, effects }, signal);
  const { workspace } = policy;
  const confinement = confinementOf(policy);
  const context: ToolContext = {
    run,
    workspace,
    signal,
    confinement,
    authorize,
    askUser: async () => undefined,
  };
  const tools = await goalTools(run, terms);
  const shortfalls: string[] = [];
  try {
    for (const tool of tools.filter(({ name }) => name === RECORD_EVIDENCE)) {
      for (const metric of metrics) {
        try {
          await authorize(...(await tool.effects({ metric }, context)));
          const { text, isError } = await tool.run({ metric }, context);
          if (isError) shortfalls.push(text);
        } catch (error) {
          signal.throwIfAborted();
          shortfalls.push(`${metric} could not be run again. ${messageOf(error)}`);
        }
      }
    }
  } finally {
    await Promise.allSettled(tools.map(async (tool) => tool.close?.()));
  }
  return shortfalls;
}

export async function judgeRenewedContract(attempt: Attempt): Promise<AttemptResult> {
  const { run, terms } = attempt;
  const digest = (): Promise<string | undefined> => workspaceDigest(run, terms.seals.workspace);
  const before = await digest();
  const stale = staleMetrics(run.entries, before);
  if (stale.length === 0) return judgeContract(run, before);
  run.append({
    type: 'notice',
    text: `Files have changed, so moss takes the evidence for ${stale.join(', ')} again.`,
  });
  const shown = (await renew(attempt, stale)).slice(0, 2).map((text) => shorten(text, LONGEST_OUTPUT));
  const found = judgeContract(run, await digest());
  return { ...found, feedback: [found.feedback, ...shown].join('\n\n') };
}
