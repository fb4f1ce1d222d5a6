// What an MCP client is offered: the model's device tools, and ways to look up boards and verdicts.
import { stripVTControlCharacters } from 'node:util';
import * as z from 'zod';
import type { Check } from '../../../shared/check/check.ts';
import { resultOf } from '../../check/round.ts';
import { conclude } from '../../check/run.ts';
import { defineTool, type Tool, type ToolContext } from '../../conversation/tool.ts';
import { listDevices } from '../../device/registry/registry.ts';
import { lastEntry } from '../../ledger/events.ts';
import { listRecords } from '../../ledger/listing.ts';
import { cutShort } from '../../ledger/outcome.ts';
import { RUN_KINDS, type RunRecord } from '../../ledger/record.ts';
import { headlineOf } from '../../report/facts.ts';
import { Run } from '../../ledger/run.ts';
import { formatTrend } from '../../report/trend/text.ts';
import { deviceTools } from '../../tools/device/tools.ts';
import { compareRuns } from '../runs/compare.ts';
import { readRun } from '../runs/read.ts';
import { readTrend } from '../runs/trend.ts';
import { runVerdictHooks } from '../verdict-hooks.ts';
import type { Answer, ServedTool } from './answer.ts';
import { withPlans } from './plans.ts';
import { OVER_CHECK, OWN_CHECK } from '../../tools/device/measure.ts';

const LISTED_RUNS = 20;
const JUDGED = { kind: RUN_KINDS.filter((kind) => kind !== 'mcp' && kind !== 'chat') };

export interface ServedOptions {
  device?: string;
  /** The user's own. The client can edit any file, so every other check is the model's. */
  check?: Check;
}

const titled = z.object({ file: z.string().optional(), run: z.string().optional() });

/** Each measurement is a run of its own, so that its verdict can be shown, exported and compared like any check's. */
function asOwnRun(measurer: Tool, check: Check | undefined): ServedTool {
  async function measure(input: unknown, context: ToolContext): Promise<Answer> {
    const { file, run: command } = titled.parse(input);
    const start = { kind: 'check', goal: file || command || check?.name || '', authority: 'model' } as const;
    const run = Run.start(context.workspace, start, (event) => {
      if (event.type === 'measuring') context.run.announce(event);
    });
    try {
      const result = await measurer.run(input, { ...context, run });
      const round = lastEntry(run.entries, 'round_started');
      if (!round) throw new Error(result.text);
      const record = conclude(run, resultOf(run.entries, round));
      await runVerdictHooks(context.workspace, record, (text) =>
        context.run.append({ type: 'notice', text }),
      );
      return { ...result, record, text: `${result.text}\nRun ${run.id}, authority: ${record.authority}.` };
    } catch (error) {
      run.end(cutShort(run.record, error, context.signal));
      throw error;
    }
  }
  const description = check
    ? `Deploy the workspace afresh, measure it on the board and judge the figures. With no arguments, runs the user's check "${check.name}" (${check.expect.join('; ')}). ${OVER_CHECK} With both run and expect, it is a check of your own: ${OWN_CHECK}`
    : measurer.description;
  return { ...measurer, description, run: measure };
}

const deviceList = defineTool({
  name: 'device_list',
  description: 'List the boards that the user has registered, without contacting them.',
  input: z.object({}),
  effects: () => [],
  async run() {
    const boards = listDevices().map(({ id, kind, host, labels }) =>
      [`${id}: ${kind} board at ${host}`, ...Object.entries(labels).map((label) => label.join('='))].join(
        ', ',
      ),
    );
    return { text: [...boards, 'local: this machine, which is not a board'].join('\n') };
  },
});

function headline(record: RunRecord): string {
  const { runId, kind, authority, goal } = record;
  const whose = authority === null ? '' : ` (authority: ${authority})`;
  return `${runId} ${kind} ${headlineOf(record)}${whose}: ${goal.split('\n', 1)[0]}`;
}

const runList = defineTool({
  name: 'run_list',
  description: "List this workspace's latest checks and goals, with their verdicts.",
  input: z.object({ limit: z.int().min(1).max(200).optional() }),
  effects: () => [],
  async run({ limit = LISTED_RUNS }, { workspace }) {
    const records = listRecords(workspace, { ...JUDGED, limit });
    return { text: records.map(headline).join('\n') || 'This workspace has no check or goal on record.' };
  },
});

const runShow = defineTool({
  name: 'run_show',
  description:
    'The stored verdict of a check or goal, with each criterion and its observed figure. It measures nothing. Default: the latest.',
  input: z.object({ id: z.string().optional() }),
  effects: () => [],
  async run({ id }, { workspace }): Promise<Answer> {
    const { record } = readRun({ workspace, id: id || undefined, ...JUDGED });
    return { record, text: JSON.stringify(record), summary: headline(record) };
  },
});

const runTrend = defineTool({
  name: 'run_trend',
  description:
    "A check's figures over its stored runs and their commits, and where they stepped. `metric` is METRIC[.STAT]; default: what the criteria bound.",
  input: z.object({
    name: z.string(),
    metric: z.string().optional(),
    device: z.string().optional(),
    limit: z.int().min(1).optional(),
  }),
  effects: () => [],
  async run(query, { workspace }) {
    return { text: stripVTControlCharacters(formatTrend(readTrend({ ...query, workspace }))) };
  },
});

const runCompare = defineTool({
  name: 'run_compare',
  description:
    "Each metric's change from stored run `a` to `b`. Default: the latest two of one check. One pair of runs cannot show noise.",
  input: z.object({
    a: z.string().optional(),
    b: z.string().optional(),
    threshold: z.number().min(0).optional(),
  }),
  effects: () => [],
  async run({ a, b, threshold }, { workspace }) {
    return {
      text: JSON.stringify(await compareRuns({ workspace, a: a || undefined, b: b || undefined, threshold })),
    };
  },
});

export function servedTools({ device, check }: ServedOptions): ServedTool[] {
  const meant = device ?? check?.device;
  const devices = meant === undefined ? undefined : [meant];
  const onBoards = deviceTools({ check, devices }).map((tool) =>
    tool.name === 'device_measure' ? withPlans(asOwnRun(tool, check), check && { check, devices }) : tool,
  );
  return [deviceList, ...onBoards, runList, runShow, runTrend, runCompare];
}
