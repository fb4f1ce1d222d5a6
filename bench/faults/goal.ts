// A goal on the check of check.ts. The model takes a step that must happen once, sets the workload right or
// wrong, and says that it is done. In half of the goals that should pass, it needs a repair to get there.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { call, startModel, type Step } from '../../test/support/model.ts';
import { writeFiles } from '../../test/support/scratch.ts';
import { waitFor } from '../../test/support/wait.ts';
import { ridesOut, runProblems, settingsOf, writeCheck } from './check.ts';
import type { Plan } from './plan.ts';
import { brokenReply, POISON } from './provider.ts';
import { textOf } from './rig.ts';
import type { Setting, Work } from './work.ts';

const RETRIES = 2;
const PROVIDERS = ['openai-compatible', 'openai', 'anthropic'];

function scriptOf(plan: Plan, needsRepair: boolean): Step[] {
  const attempt = (content: string): Step[] => [
    call('write_file', { path: 'app/settings', content }),
    'Done.',
  ];
  return [
    call('exec', { command: 'echo step >> steps' }),
    ...(needsRepair ? attempt(settingsOf(plan, 'fail', false)) : []),
    ...attempt(settingsOf(plan, plan.truth)),
  ];
}

export async function prepareGoal(setting: Setting): Promise<Work> {
  const { rig, plan, gate, workspace, moss } = setting;
  const needsRepair = plan.truth === 'pass' && plan.toss('repair');
  const script = scriptOf(plan, needsRepair);
  const heldTurn = plan.moment === 'turn' ? plan.draw('turn', 0, script.length - 1) : -1;
  // One more than the retries ends the run.
  const brokenReplies = plan.providerError ? plan.draw('broken', 1, RETRIES + 1) : 0;
  let [turn, broken] = [0, 0];

  async function reply(): Promise<Step> {
    if (turn === heldTurn && !gate.isReached) {
      gate.mark('reached');
      await waitFor('the fault', () => gate.isReleased);
      if (plan.fault === 'host killed') return 'Nobody hears this.';
    }
    if (turn !== heldTurn || !plan.providerError || broken === brokenReplies)
      return script[turn++] ?? 'Done.';
    broken++;
    return brokenReply(plan.providerError, model.received.at(-1)?.path ?? '');
  }

  const model = await startModel([], { otherwise: reply });
  const env = {
    ...model.env,
    MOSS_PROVIDER: PROVIDERS[Math.floor(plan.seed / 2) % PROVIDERS.length] ?? '',
  };
  const retry = {
    max: RETRIES,
    firstDelay: '10ms',
    idleTimeout: plan.providerError === 'silence' ? '2s' : '1m',
  };
  writeFiles(rig.host.home, { '.config/moss/config.json': JSON.stringify({ version: 1, retry }) });
  writeCheck(setting, settingsOf(plan, 'fail', false));
  const folder = rig.outside(workspace);
  return {
    start: () =>
      moss(
        [
          'goal',
          'Make every frame quick.',
          '--check',
          'check.yaml',
          '--max-repairs',
          `${Number(needsRepair)}`,
        ],
        env,
      ),
    recover: () => moss(['task', 'resume'], env),
    mustSurvive: ridesOut(plan) || (brokenReplies > 0 && brokenReplies <= RETRIES),
    async inspect(answer) {
      const problems = await runProblems(setting, answer);
      if (broken !== brokenReplies) problems.push(`${broken} of ${brokenReplies} replies were broken.`);
      if (existsSync(join(folder, POISON))) problems.push('A call from a broken reply was run.');
      if (textOf(join(folder, 'steps')).split('step').length > 2) problems.push('A tool call was run twice.');
      return problems;
    },
    close: () => model.close(),
  };
}
