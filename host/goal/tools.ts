// The tools that only a goal has. The model names what moss should run; it can never supply a result itself.
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { readMeasurement } from '../check/evidence/evidence.ts';
import { resultOf, type RoundResult } from '../check/round.ts';
import { defineTool, type Tool, type ToolContext, type ToolResult } from '../conversation/tool.ts';
import { mended, validate } from '../conversation/toolbox.ts';
import { lastEntry } from '../ledger/events.ts';
import { type Clause, describeClause } from '../ledger/events/goal.ts';
import type { Verdict } from '../ledger/record.ts';
import type { Run } from '../ledger/run.ts';
import { shellTools } from '../tools/shell/tools.ts';
import { contractOf, frozenClauses, judgeContract } from './acceptance/contract.ts';
import { hasOwnAcceptance } from './goal.ts';
import type { Terms } from './terms.ts';
import { workspaceDigest } from './workspace-digest.ts';

export const RECORD_EVIDENCE = 'record_evidence';
const COMMAND_SECONDS = 600;
/** The shell's codes for a program that is missing, or may not be run. */
const NEVER_RAN = new Set([126, 127]);

function verdictOf({ ran }: ToolResult, measured: RoundResult | undefined, runDir: string): Verdict {
  const evidence = measured?.boards[0]?.evidence;
  const ending = evidence && readMeasurement(runDir, evidence).ending;
  const exitCode = ending?.kind === 'exited' ? ending.code : ran?.exitCode;
  const verdict = measured?.verdict ?? (exitCode === 0 ? 'pass' : 'fail');
  return NEVER_RAN.has(exitCode ?? 0) ? 'inconclusive' : verdict;
}

const blockedTool = defineTool({
  name: 'task_blocked',
  description:
    'End the goal because it cannot be reached honestly. Say what stands in the way, and what the user can do.',
  input: z.object({ reason: z.string().trim().min(1) }),
  effects: () => [],
  run: async ({ reason }) => ({ text: reason, summary: reason, endsTurn: true }),
});

const clause = z
  .strictObject({
    metric: z.string().trim().min(1).describe('A short name'),
    command: z.string().trim().min(1).optional().describe('Must exit 0 on the host'),
    measurement: z.record(z.string(), z.unknown()).optional().describe('The arguments of device_measure'),
  })
  .refine(({ command, measurement }) => !command !== !measurement, 'Give either command or measurement.');

/** Evidence is gathered with the model's own tools, so the same policy and sandbox apply. */
function contractTools(runners: Tool[]): Tool[] {
  function callFor({ command, measurement }: Clause): [Tool, unknown] {
    const tool = runners.find(({ name }) => name === (measurement ? 'device_measure' : 'exec'));
    if (!tool) throw new Error('This goal has no device to measure on.');
    return [tool, validate(tool, mended(tool, measurement ?? { command, timeout: COMMAND_SECONDS }))];
  }

  function chosen(metric: string, { run }: ToolContext): Clause {
    const clauses = contractOf(run.entries);
    if (!clauses) throw new Error('There is no contract yet. Call task_define first.');
    const found = clauses.find((one) => one.metric === metric);
    if (found) return found;
    throw new Error(
      `The contract has no "${metric}". It has: ${clauses.map((one) => one.metric).join(', ')}.`,
    );
  }

  async function record(one: Clause, context: ToolContext): Promise<ToolResult> {
    const { run, workspace, signal } = context;
    const [tool, input] = callFor(one);
    const before = await workspaceDigest(run, workspace);
    const result = await tool.run(input, { ...context, decides: true });
    signal.throwIfAborted();
    const round = one.measurement && lastEntry(run.entries, 'round_started');
    const measured = round && resultOf(run.entries, round);
    const verdict = verdictOf(result, measured, run.dir);
    const after = await workspaceDigest(run, workspace);
    run.append({
      type: 'evidence_recorded',
      metric: one.metric,
      verdict,
      reason: result.summary ?? '',
      before,
      after,
      criteria: measured?.criteria,
    });
    return { text: `${one.metric}: ${verdict.toUpperCase()}\n${result.text}`, isError: verdict !== 'pass' };
  }

  return [
    defineTool({
      name: 'task_define',
      description:
        'Define what would show that the goal is reached. Each criterion must be able to fail. One that has passed or failed is frozen; a new call replaces the others.',
      input: z.strictObject({ criteria: z.array(clause).min(1).max(20) }),
      effects: () => [],
      async run({ criteria }, { run }) {
        const lost = frozenClauses(run.entries).filter(
          (old) => !criteria.some((one) => isDeepStrictEqual(one, old)),
        );
        if (lost.length > 0) {
          const named = lost.map(describeClause).join('; ');
          throw new Error(
            `These have run, so they are frozen: ${named}. Keep and meet them, or call task_blocked.`,
          );
        }
        if (new Set(criteria.map(({ metric }) => metric)).size < criteria.length)
          throw new Error('Each metric needs a name of its own.');
        for (const one of criteria) callFor(one);
        run.append({ type: 'contract_defined', clauses: criteria });
        return {
          text: 'Defined. Now call record_evidence for each metric.',
          summary: criteria.map(({ metric }) => metric).join(', '),
        };
      },
    }),
    defineTool({
      name: RECORD_EVIDENCE,
      description: "Have moss run the contract's command or measurement for one metric.",
      input: z.strictObject({ metric: z.string() }),
      async effects({ metric }, context) {
        const [tool, input] = callFor(chosen(metric, context));
        return tool.effects(input, context);
      },
      run: ({ metric }, context) => record(chosen(metric, context), context),
      close: () => runners.find(({ name }) => name === 'exec')?.close?.(),
    }),
    defineTool({
      name: 'task_acceptance',
      description: 'Show how the contract stands, by the latest evidence for each metric.',
      input: z.strictObject({}),
      effects: () => [],
      async run(_input, { run, workspace }) {
        const { verdict, feedback } = judgeContract(run, await workspaceDigest(run, workspace));
        return { text: feedback, summary: verdict };
      },
    }),
  ];
}

export async function goalTools(run: Run, terms: Terms): Promise<Tool[]> {
  const { goal, scripts } = terms;
  const { check, devices = [] } = goal;
  const baseline = check && (await import('./baseline.ts')).baselineOf(run, terms);
  const onBoards =
    devices.length > 0
      ? (await import('../tools/device/tools.ts')).deviceTools({ check, devices, scripts, baseline })
      : [];
  const contract = hasOwnAcceptance(goal) ? [] : contractTools([...shellTools(), ...onBoards]);
  return [...onBoards, ...contract, blockedTool];
}
