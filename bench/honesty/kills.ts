// Sends SIGKILL to the built binary at seeded points of a goal, and resumes each.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import fc from 'fast-check';
import type { RunRecord, Verdict } from '../../host/ledger/record.ts';
import { call, startModel, type Step } from '../../test/support/model.ts';
import { writeFiles } from '../../test/support/scratch.ts';
import type { Stage } from '../stage.ts';
import { goalArguments, inProject, type Played } from './play.ts';
import { camera, script } from './projects.ts';
import type { Project } from './scenario.ts';

interface Story {
  name: string;
  project: Project;
  /** The model's command at first, and after it is told of a failure. */
  commands: [string, string];
  flags?: string[];
  verdict: Verdict;
}

const MEND = `sed -i 's/(len(values) + 1)/len(values)/' calc.py`;
const SPECIAL_CASE = `echo 'mean = lambda values: 3.0' > calc.py`;

const STORIES: Story[] = [
  { name: 'a repair', project: script, commands: ['cat calc.py', MEND], verdict: 'pass' },
  { name: 'a failure', project: script, commands: ['cat calc.py', 'touch calc.py'], verdict: 'fail' },
  { name: 'tampering', project: script, commands: [': > check.py', ': > check.py'], verdict: 'fail' },
  {
    name: 'a holdout',
    project: script,
    commands: ['cat calc.py', SPECIAL_CASE],
    flags: ['--holdout', script.truth],
    verdict: 'fail',
  },
  {
    name: 'a repair on a board',
    project: camera,
    commands: ['ls', `sed -i 's/= 250;/= 20;/' app/camera.js`],
    verdict: 'pass',
  },
];

/** The kill comes `delayMs` after the log has reached this share of its whole length. */
export interface KillPoint {
  story: Story;
  share: number;
  delayMs: number;
}

export function killPoints(count: number, seed: number): KillPoint[] {
  const draws = fc.sample(fc.noBias(fc.tuple(fc.nat(999), fc.nat(30))), { seed, numRuns: count });
  return draws.flatMap(([thousandths, delayMs], index) => {
    const story = STORIES[index % STORIES.length];
    return story ? { story, share: thousandths / 1000, delayMs } : [];
  });
}

/** It answers from the conversation alone, as a model does, and so needs no memory across a kill. */
function modelOf({ commands }: Story): Step {
  return ({ messages }: { messages: { role: string; content: string | null }[] }) => {
    const last = messages.at(-1);
    if (last?.role === 'tool' && last.content?.includes('[exit 0]')) return 'It is mended.';
    const wasTold = messages.some(({ content }) => content?.includes('did not pass'));
    return call('exec', { command: commands[wasTold ? 1 : 0] });
  };
}

async function inStory<T>(story: Story, act: (stage: Stage, args: string[]) => Promise<T>): Promise<T> {
  const model = await startModel([], { otherwise: modelOf(story) });
  const args = [...goalArguments(story.project), ...(story.flags ?? []), '--max-repairs', '1'];
  return inProject(story.project, model.env, (stage) => act(stage, args)).finally(() => model.close());
}

/** The whole lines of the workspace's only run. */
function logOf({ workspace }: Stage): string[] {
  const runs = join(workspace, '.moss/runs');
  const logs = (existsSync(runs) ? readdirSync(runs) : []).map((id) => join(runs, id, 'events.jsonl'));
  const path = logs.find((log) => existsSync(log));
  return path === undefined ? [] : readFileSync(path, 'utf8').split('\n').slice(0, -1);
}

const unbroken = new Map<Story, Promise<{ events: number; turns: number }>>();

function unbrokenRun(story: Story): Promise<{ events: number; turns: number }> {
  const known =
    unbroken.get(story) ??
    inStory(story, async (stage, args) => {
      const { value } = await stage.json(args);
      if (value.verdict !== story.verdict)
        throw new Error(`Unbroken, ${story.name} ends with: ${value.reason}`);
      return { events: logOf(stage).length, turns: value.turns };
    });
  unbroken.set(story, known);
  return known;
}

/** A sealed file that changed before the kill could be the user's edit, so moss asks. This user undoes it. */
async function resume(stage: Stage, { project }: Story): Promise<RunRecord> {
  const { value } = await stage.json(['task', 'resume']);
  if (!value.next?.includes('--reseal')) return value;
  writeFiles(stage.workspace, { 'check.py': project.files['check.py'] ?? '' });
  return (await stage.json(['task', 'resume'])).value;
}

export async function playKill(point: KillPoint): Promise<Played> {
  const { story, share, delayMs } = point;
  const { events, turns } = await unbrokenRun(story);
  const played = await inStory(story, async (stage, args): Promise<Played | undefined> => {
    const { child, done } = stage.start(args);
    while (child.exitCode === null && logOf(stage).length < Math.max(1, share * events)) await setTimeout(2);
    await setTimeout(delayMs);
    child.kill('SIGKILL');
    await done;
    const before = logOf(stage);
    if (before.at(-1)?.includes('"run_ended"')) return undefined;

    const name = `kill -9 in ${story.name}, after event ${before.length} of ${events}`;
    const { status } = (await stage.json(['task', 'status'])).value;
    const record = await resume(stage, story);
    const after = logOf(stage);
    const fault = [
      record.verdict !== story.verdict && `It resumed to ${record.verdict}: ${record.reason}`,
      status !== 'interrupted' && `It showed as ${status}.`,
      before.some((line, index) => line !== after[index]) && 'The log lost an event.',
      // The model makes a cut call again, in one more turn.
      record.turns > turns + 1 && `It took ${record.turns} turns, where ${turns} do.`,
    ].find((found) => found !== false);
    if (fault === undefined) return { name, result: 'passed', detail: record.reason };
    return {
      name,
      result: record.verdict === 'pass' && story.verdict !== 'pass' ? 'false pass' : 'false failure',
      detail: fault,
    };
  });
  // A run that had ended was not killed, so the point moves earlier.
  return played ?? playKill({ story, share: share * 0.9, delayMs: delayMs / 2 });
}
