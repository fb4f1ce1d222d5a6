// With nothing in the backlog: one draw of topic, a read-only lane that proposes, and the best of that as an item.
import { randomInt } from 'node:crypto';
import { join, posix } from 'node:path';
import * as z from 'zod';
import { decodeText } from '../../shared/text.ts';
import { defineTool, type Tool } from '../conversation/tool.ts';
import { fileRestriction } from '../policy/files.ts';
import { runChild } from '../goal/child/child.ts';
import { appendTo, editBacklog, loadBacklog, titleOf, type Item } from './backlog.ts';
import {
  bestOf,
  directionSchema,
  drawTopic,
  LEAST_SCORE,
  questionAbout,
  scoreOf,
  TOPICS,
  type Direction,
  type Draw,
} from './directions.ts';
import type { Baseline, EvolveEvent } from './machine.ts';
import {
  freshName,
  inCopy,
  RESEARCH_TOOLS,
  openCopy,
  refuseIfCutShort,
  tell,
  type EvolveContext,
} from './context.ts';

const ROLL_STEPS = 1_000_000;
const MOST_RECALLED = 50;

const PROMPT =
  'You look for the next improvement to this repository. Read its README and its code, then call propose_directions once. Each direction must be small enough for one commit. moss checks each quote against the file. Proposing nothing is better than proposing make-work.';

const flat = (text: string): string => text.replaceAll(/\s+/g, ' ').trim();

/** The draw is stored before any model is asked and kept until research answers, so a restart does not draw again. */
function standingDraw({ run, branch }: EvolveContext): Promise<Draw> {
  return editBacklog(branch.repository.root, ({ draws }) => {
    const last = draws.at(-1);
    if (last && !last.proposed) return last;
    const draw = { at: Date.now(), runId: run.id, ...drawTopic(draws, randomInt(ROLL_STEPS) / ROLL_STEPS) };
    draws.push(draw);
    return draw;
  });
}

async function flawIn(
  context: EvolveContext,
  base: string,
  known: Item[],
  { title, quotes }: Direction,
): Promise<string | undefined> {
  const { repository } = context.branch;
  const twin = known.find((item) => titleOf(item).toLowerCase() === flat(title).toLowerCase());
  if (twin) return `"${title}" is item ${twin.id} already.`;
  for (const { path, text } of quotes) {
    const isWithheld = fileRestriction(
      context.agent.policy,
      'read_file',
      'read',
      join(repository.root, path),
    );
    const bytes = isWithheld
      ? undefined
      : await repository
          .bytes(['cat-file', 'blob', `${base}:${posix.normalize(path)}`])
          .catch(() => undefined);
    if (!bytes) return `"${title}" quotes ${path}, which is no committed file that you may read.`;
    if (!flat(decodeText(bytes)).includes(flat(text)))
      return `"${title}" quotes words that ${path} does not hold.`;
  }
  return undefined;
}

function proposeTool(
  flawOf: (one: Direction) => Promise<string | undefined>,
  take: (all: Direction[]) => void,
): Tool {
  return defineTool({
    name: 'propose_directions',
    description: 'Hand in up to five directions, each with its evidence and marks. This ends your work.',
    input: z.object({ directions: z.array(directionSchema).max(5) }),
    effects: () => [],
    async run({ directions }) {
      const flaws = (await Promise.all(directions.map(flawOf))).filter(Boolean);
      if (flaws.length > 0) throw new Error(`Nothing was taken. ${flaws.join(' ')}`);
      take(directions);
      return { text: 'Taken.', endsTurn: true };
    },
  });
}

function taskOf({ topic }: Draw, known: Item[]): string {
  const lines = known.slice(-MOST_RECALLED).map((item) => `- ${titleOf(item)} (${item.state})`);
  const recalled = lines.length > 0 ? ['', 'Do not propose these again:', ...lines] : [];
  return [`Research this topic: ${topic}, that is, ${TOPICS[topic].brief}.`, ...recalled].join('\n');
}

function itemFrom(direction: Direction): Omit<Item, 'id' | 'failures'> {
  const evidence = direction.quotes.map(({ path, text }) => `- ${path}: ${flat(text)}`);
  const task = [flat(direction.title), '', direction.task, '', 'Evidence:', ...evidence].join('\n');
  const note = questionAbout(direction);
  return { task, direction, note, state: note === undefined ? 'open' : 'waiting' };
}

export async function research(context: EvolveContext, baseline: Baseline): Promise<EvolveEvent> {
  const { agent, run, options } = context;
  const { root } = context.branch.repository;
  const draw = await standingDraw(context);
  const odds = Object.entries(draw.weights).map(([name, weight]) => `${name} ${weight}`);
  tell(context, `The backlog is empty. Drawn: ${draw.topic} (roll ${draw.roll}; ${odds.join(', ')}).`);
  const known = loadBacklog(root).items;
  const answers: Direction[][] = [];
  const propose = proposeTool(
    (direction) => flawIn(context, baseline.base, known, direction),
    (directions) => answers.push(directions),
  );
  const lane = {
    name: freshName(context, 'research'),
    task: taskOf(draw, known),
    prompt: PROMPT,
    limits: { confinement: 'read-only', tools: [...RESEARCH_TOOLS, propose.name] } as const,
    budget: { maxTurns: context.budget.maxTurns },
    tools: [propose],
  };
  const { record } = await inCopy(openCopy(context, 'researched', baseline), ({ folder }) =>
    runChild({ agent, run }, { ...lane, folder }, options),
  );
  const [proposed] = answers;
  if (!proposed) {
    refuseIfCutShort(context, record);
    const reason =
      record.status === 'unverified' ? 'The lane handed in no direction with evidence.' : record.reason;
    tell(context, reason);
    return { type: 'fell_short', reason };
  }
  for (const direction of proposed)
    tell(context, `Proposed, with ${scoreOf(direction)} of 100: ${direction.title}`);
  const best = bestOf(proposed);
  await editBacklog(root, (backlog) => {
    backlog.draws = backlog.draws.map((one) => ({ proposed, ...one }));
    if (best) appendTo(backlog, itemFrom(best));
  });
  if (best) return { type: 'passed' };
  return {
    type: 'found_nothing',
    reason: `Research on ${draw.topic} found nothing that scores ${LEAST_SCORE}.`,
  };
}
