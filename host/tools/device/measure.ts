// The model chooses what to measure. The board takes the figures, and the judge reads them.
import { resolve } from 'node:path';
import type { Check } from '../../../shared/check/check.ts';
import { loadCheck } from '../../check/definition/file.ts';
import { parseCheck } from '../../check/definition/check.ts';
import type { Baseline } from '../../check/same/terms.ts';
import { measure } from '../../check/measure/measure.ts';
import { defineTool, type Tool, type ToolContext } from '../../conversation/tool.ts';
import { isSameId, LOCAL } from '../../device/registry/device.ts';
import type { Authority } from '../../ledger/record.ts';
import type { Effect, Scripts } from '../../policy/effect.ts';
import { BOARD_HOME } from '../../policy/shell/step.ts';
import { type Boards } from './boards.ts';
import { commandEffect, DEPLOYED, deployEffects, readDeployed } from './effects.ts';
import { commandsOf, gatherScripts } from '../shell/scripts.ts';
import { displayPath, resolvePath } from '../files/path.ts';
import { layOver } from '../../check/definition/overlay.ts';
import { reportRound } from '../../check/for-model/round.ts';
import { type MeasureInput, measureInput, measureParameters } from './measure-input.ts';
import { deployPaths } from '../../../shared/check/deployed.ts';
import { confinedShell, hostBuildEffects } from '../shell/host-build.ts';

/** The check that will judge a goal, as it was frozen. */
export interface GoalCheck {
  check: Check;
  /** Default: the run's device. */
  devices?: string[] | undefined;
  /** `deployedScripts` from before the model's first edit. What they held then is the user's doing. */
  scripts?: Scripts | undefined;
  /** What `same:` and `baseline` in a criterion are held against. Only a goal has one; an MCP client's check has none. */
  baseline?: Baseline | undefined;
}

interface Plan {
  check: Check;
  devices: (string | undefined)[];
  definedBy: Authority;
  /** The user's own commands run, on the user's own boards, though the model may judge them in another way. */
  isUsersWork: boolean;
}

/** These change how a workload is read and judged, and not what runs. */
const JUDGING_KEYS = new Set([
  'expect',
  'duration',
  'warmup',
  'window',
  'maxGap',
  'parser',
  'frame',
  'metrics',
]);

export const OVER_CHECK =
  'Other arguments replace the same keys of that check for one run, which then proves nothing: duration "3s" gives a quick look, and env adds variables. profile shows which functions take the time.';

export const OWN_CHECK =
  'deploy (default ".") is sent to the board, run starts in it, and expect holds criteria such as "fps >= 30 within 2% for 10s" or "latency.p99 < 40ms". The default parser reads lines "MOSS frame latency=12.5". Or name a check file. profile shows which functions take the time.';

export async function planFor(
  { device, file, profile: _profile, ...given }: MeasureInput,
  goal: GoalCheck | undefined,
  context: ToolContext,
): Promise<Plan> {
  const { workspace } = context;
  const fields = Object.fromEntries(
    Object.entries(given).filter(
      ([, value]) => value !== '' && value !== undefined && !(Array.isArray(value) && value.length === 0),
    ),
  );
  const hasFields = Object.keys(fields).length > 0;
  const over = (base: Check): Check => (hasFields ? layOver(base, fields, workspace) : base);
  // An MCP client is not told the user's commands, so with both of these it means a whole check of its own.
  const isWhole = !goal?.baseline && 'run' in fields && 'expect' in fields;
  if (goal && !isWhole && (!file || resolve(workspace, file) === goal.check.file)) {
    // A pass on a machine that the user did not mean is no pass of the user's check.
    const isMeant = !device || (goal.devices?.some((id) => isSameId(id, device)) ?? !isSameId(device, LOCAL));
    return {
      check: over(goal.check),
      devices: device ? [device] : (goal.devices ?? [undefined]),
      definedBy: isMeant && !hasFields ? 'user' : 'model',
      isUsersWork: isMeant && Object.keys(fields).every((key) => JUDGING_KEYS.has(key)),
    };
  }
  // An error about a check file quotes its text, so the model needs permission to read it.
  if (file) await context.authorize({ kind: 'read', path: resolvePath(workspace, file) });
  const check = file
    ? over(loadCheck(resolve(workspace, file)))
    : parseCheck({ deploy: fields.attach ? undefined : '.', ...fields }, workspace);
  return { check, devices: [device || check.device], definedBy: 'model', isUsersWork: false };
}

/** The text of the workspace's scripts that a check would run on the board. */
export function deployedScripts(check: Check): Promise<Scripts> {
  if (check.deploy === undefined) return Promise.resolve({});
  return gatherScripts(
    commandsOf(check).join('\n'),
    { cwd: DEPLOYED, home: BOARD_HOME },
    readDeployed(check.deploy),
  );
}

/** The untouched files, run with whatever the model laid over the goal's check. */
function baselineFor(check: Check, goal: GoalCheck | undefined): Baseline | undefined {
  if (!goal || String(check.deploy) !== String(goal.check.deploy) || check.dir !== goal.check.dir)
    return undefined;
  const baseline = goal.baseline;
  return baseline && 'check' in baseline
    ? { ...baseline, check: { ...check, deploy: baseline.check.deploy, hostBuild: undefined } }
    : baseline;
}

export function deviceMeasureTool(boards: Boards, goal: GoalCheck | undefined): Tool {
  const original = goal && (goal.scripts ?? deployedScripts(goal.check));

  async function effectsOn(
    device: string | undefined,
    { check, isUsersWork }: Plan,
    context: ToolContext,
  ): Promise<Effect[]> {
    const open = await boards.open(device, context);
    const { deploy } = check;
    const cwd = open.board.id === 'local' ? check.dir : undefined;
    const runs = await Promise.all(
      commandsOf(check).map((command) =>
        commandEffect(open, command, { deploy, cwd, signal: context.signal }),
      ),
    );
    if (!isUsersWork)
      return [
        ...deployPaths(check).flatMap((path) => deployEffects(open, resolvePath(context.workspace, path))),
        ...runs,
      ];
    const before = await original;
    const onBoard = (scripts: Scripts = {}): Scripts =>
      Object.fromEntries(Object.entries(scripts).filter(([path]) => !path.startsWith(DEPLOYED)));
    return runs.map((effect) => ({ ...effect, usersScripts: { ...onBoard(effect.scripts), ...before } }));
  }

  return defineTool({
    name: 'device_measure',
    description: goal
      ? `Deploy the workspace afresh and measure it on the board. With no arguments, runs this goal's own check. ${OVER_CHECK}`
      : `Measure a workload on a board and judge the figures. ${OWN_CHECK}`,
    input: measureInput,
    parameters: measureParameters(),
    async effects(input, context) {
      const plan = await planFor(input, goal, context);
      const building = plan.isUsersWork ? [] : hostBuildEffects(plan.check, context);
      const onBoards = plan.devices.map((device) => effectsOn(device, plan, context));
      return (await Promise.all([building, ...onBoards])).flat();
    },
    async run(input, context) {
      const { run, signal, workspace } = context;
      const { check, devices, definedBy } = await planFor(input, goal, context);
      const ids = await Promise.all(
        devices.map(async (device) => (await boards.open(device, context)).board.id),
      );
      // The model's own check never stops early, since it may be handed to an acceptance command as evidence.
      const result = await measure(run, check, ids, {
        signal,
        definedBy,
        hostShell: confinedShell(context),
        profile: input.profile,
        baseline: baselineFor(check, goal),
        failFast: check === goal?.check,
      });
      const captured = result.boards
        .flatMap(({ evidence }) => evidence?.files ?? [])
        .filter(({ path }) => path.includes('/captured/'))
        .map(({ path }) => `Captured: ${displayPath(workspace, resolve(run.dir, path))}`);
      const isOwn = definedBy === 'model';
      return {
        text: reportRound(run, result, [
          ...(isOwn
            ? ["This measurement is recorded as the model's own, and is not the user's acceptance."]
            : []),
          ...captured,
        ]),
        summary: `${result.verdict.toUpperCase()}${isOwn ? " (the model's own check)" : ''}: ${result.reason}`,
        isError: result.verdict !== 'pass',
      };
    },
  });
}
