// The model loop beside the pi coding agent's, both against one scripted model that answers at once.
import { join } from 'node:path';
import { call, startModel, type Step } from '../../test/support/model.ts';
import { newUser } from '../../test/support/moss.ts';
import { writeFiles } from '../../test/support/scratch.ts';
import { moss } from './lab.ts';
import { inTurns, timed, type Comparison, type Place } from './timing.ts';

const TURNS = 30;

export const ASK = moss('-p', 'Go.');

export interface Desk extends Place {
  model: Awaited<ReturnType<typeof startModel>>;
}

/** Each note differs, so that reading them is not taken for repetition. */
export async function openDesk(notes: number): Promise<Desk> {
  const model = await startModel([], { otherwise: 'Done.' });
  const files = Array.from({ length: notes }, (_, index) => [
    `notes/${index}.txt`,
    `note ${index}\n`.repeat(20),
  ]);
  const user = newUser(Object.fromEntries(files), model.env);
  const provider = {
    baseUrl: model.url,
    api: 'openai-completions',
    apiKey: 'none',
    models: [{ id: 'scripted' }],
  };
  writeFiles(join(user.home, '.pi/agent'), {
    'models.json': JSON.stringify({ providers: { local: provider } }),
  });
  return { ...user, model };
}

export const reading = (tool: string, turns: number): Step[] =>
  Array.from({ length: turns }, (_, index) => call(tool, { path: `notes/${index}.txt` }));

const running = (tool: string, turns: number): Step[] =>
  Array.from({ length: turns }, (_, index) => call(tool, { command: `cat notes/${index}.txt` }));

/** By the model's clock: from its first request to its last. */
async function eachTurn(desk: Desk, command: string[], steps: Step[]): Promise<number> {
  const { script, requests } = desk.model;
  const asked: number[] = [];
  script.push(...[...steps, 'Done.'].map((step) => () => (asked.push(performance.now()), step)));
  await timed(desk, command);
  if (!JSON.stringify(requests.splice(0).at(-1)).includes(`note ${steps.length - 1}`))
    throw new Error(`${command.join(' ')} did not do its calls.`);
  return ((asked.at(-1) ?? NaN) - (asked[0] ?? NaN)) / steps.length;
}

/** `pi` is the command that starts it. */
export async function modelTurns(pi: string[]): Promise<Comparison[]> {
  const desk = await openDesk(TURNS);
  const askPi = [...pi, '--offline', '--model', 'local/scripted', '-p', 'Go.'];
  const peer = { peerName: 'pi', unit: 'ms' };
  const further = async (work: string, own: Step[], other: Step[]): Promise<Comparison> => ({
    work: `each further turn, ${work}`,
    target: 1,
    ...peer,
    ...(await inTurns(
      7,
      () => eachTurn(desk, ASK, own),
      () => eachTurn(desk, askPi, other),
    )),
  });
  try {
    const first = await inTurns(
      15,
      () => timed(desk, ASK),
      () => timed(desk, askPi),
    );
    return [
      { work: 'moss -p, one turn', target: 0.5, ...peer, ...first },
      await further('a read', reading('read_file', TURNS), reading('read', TURNS)),
      await further('a command', running('exec', TURNS), running('bash', TURNS)),
    ];
  } finally {
    await desk.model.close();
  }
}
