// A client's device_measure takes the options of `moss check` that repeat, sweep and compare.
import { existsSync } from 'node:fs';
import { stripVTControlCharacters } from 'node:util';
import * as z from 'zod';
import { changedRecipe } from '../../check/compare/recipe.ts';
import { findRevision, withRevision } from '../../check/compare/revision.ts';
import type { PlanOptions } from '../../check/plan/options.ts';
import { confinedShell } from '../../tools/shell/host-build.ts';
import { PLAN_OPTIONS } from '../plan-options.ts';
import type { ToolContext } from '../../conversation/tool.ts';
import { findRun } from '../../ledger/store.ts';
import type { Effect } from '../../policy/effect.ts';
import { deployedScripts, type GoalCheck, planFor } from '../../tools/device/measure.ts';
import { measureInput, measureParameters } from '../../tools/device/measure-input.ts';
import { resolvePath } from '../../tools/files/path.ts';
import { formatCheck } from '../../view/check.ts';
import { measureCheck } from '../check.ts';
import type { Answer, ServedTool } from './answer.ts';

const asking = z.object(PLAN_OPTIONS).partial();

/** What is asked of the plan, and what is left for the tool itself. */
function split(input: unknown): { asked: PlanOptions; rest: z.infer<typeof measureInput>; isPlain: boolean } {
  const asked = asking.parse(input);
  const others = Object.entries(measureInput.parse(input)).filter(
    ([key]) => !Object.hasOwn(PLAN_OPTIONS, key),
  );
  return { asked, rest: Object.fromEntries(others), isPlain: Object.keys(asked).length === 0 };
}

/** Variables can change what a workload does, so with them the check is no longer the user's. */
const setsVariables = ({ set = {}, sweep = {} }: PlanOptions): boolean =>
  Object.keys({ ...set, ...sweep }).length > 0;

export function withPlans(measurer: ServedTool, goal: GoalCheck | undefined): ServedTool {
  async function effects(input: unknown, context: ToolContext): Promise<Effect[]> {
    const { asked, rest } = split(input);
    const own = (await measurer.effects(rest, context)).map((effect) =>
      effect.kind === 'device_exec' && setsVariables(asked) ? { ...effect, usersScripts: undefined } : effect,
    );
    if (asked.baseline === undefined) return own;
    const { check } = await planFor(rest, goal, context);
    const revision = findRevision(check, asked.baseline.trim());
    if (!revision) {
      const path = resolvePath(context.workspace, asked.baseline.trim());
      return existsSync(path) ? [...own, { kind: 'read', path }] : own;
    }
    // The revision's scripts run on the board too, and the policy has seen only today's.
    const unseen: Effect = { kind: 'opaque', description: `Run the files of commit ${revision.sha}` };
    if (check.deploy === undefined || check.hostBuild !== undefined) return [...own, unseen];
    const set = Object.keys(asked.set ?? {});
    const [scripts, hasOwnCommands] = await withRevision(
      check,
      { ...revision, set },
      context.workspace,
      async (old) => [await deployedScripts(old.check), changedRecipe(old.check, check).length > 0] as const,
    );
    const old = own.flatMap((effect) =>
      effect.kind === 'device_exec' ? { ...effect, scripts: { ...effect.scripts, ...scripts } } : [],
    );
    return [...own, ...old, ...(hasOwnCommands ? [unseen] : [])];
  }

  async function run(input: unknown, context: ToolContext): Promise<Answer> {
    const { asked, rest, isPlain } = split(input);
    if (isPlain) return measurer.run(rest, context);
    const { workspace, signal } = context;
    const { check, definedBy } = await planFor(rest, goal, context);
    const reached = (await measurer.effects(rest, context)).flatMap((effect) =>
      'device' in effect ? effect.device : [],
    );
    const record = await measureCheck(
      {
        ...asked,
        workspace,
        hostShell: confinedShell(context),
        profile: rest.profile,
        definedBy: setsVariables(asked) ? 'model' : definedBy,
      },
      check,
      [...new Set(reached)],
      {
        signal,
        warn: (text) => context.run.append({ type: 'notice', text }),
        listener(event) {
          if (event.type === 'measuring') context.run.announce(event);
        },
      },
    );
    const shown = stripVTControlCharacters(formatCheck(findRun(workspace, record.runId)) ?? record.reason);
    const summary = `${(record.verdict ?? record.status).toUpperCase()}: ${record.reason}`;
    return {
      record,
      text: `${shown}\nAuthority: ${record.authority}.`,
      summary,
      isError: record.verdict !== 'pass',
    };
  }

  return {
    ...measurer,
    input: measureInput.extend(asking.shape),
    parameters: measureParameters(z.toJSONSchema(asking, { io: 'input' }).properties),
    effects,
    run,
  };
}
