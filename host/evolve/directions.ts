// Where to look for work, and what is worth doing. Pure.
import * as z from 'zod';

export const TOPICS = {
  correctness: { weight: 30, brief: 'wrong results, crashes, races, lost data and unhandled input' },
  tests: { weight: 20, brief: 'behaviour that users rely on and that no test holds' },
  usability: { weight: 15, brief: 'errors, defaults and missing pieces that stand in the way of a user' },
  performance: { weight: 15, brief: 'time and memory that a user would notice' },
  simplicity: { weight: 10, brief: 'code that is dead, repeated or harder than its job' },
  documentation: { weight: 10, brief: 'documentation that is wrong or missing' },
};
type Topic = keyof typeof TOPICS;
const NAMES = Object.keys(TOPICS).filter((name): name is Topic => name in TOPICS);

const REMEMBERED_DRAWS = 3;
/** Below this, a direction is not worth a lane. One that is middling in every way scores 50. */
export const LEAST_SCORE = 50;
const RISK_FOR_A_PERSON = 4;

const mark = (meaning: string): z.ZodInt => z.int().min(1).max(5).describe(meaning);

export const directionSchema = z.object({
  title: z.string().trim().min(1).max(72).describe('Imperative, as a commit subject'),
  task: z.string().trim().min(1).max(4000).describe('What to change, and how to tell that it worked'),
  quotes: z
    .array(
      z.object({
        path: z.string().describe('From the top of the repository'),
        text: z.string().trim().min(10).max(1000).describe('Word for word from that file'),
      }),
    )
    .min(1)
    .max(5)
    .describe('The evidence'),
  value: mark('To users; 5 is most'),
  fit: mark("With the project's aims; 5 is best"),
  evidence: mark('How surely the quotes show the need; 5 is proof'),
  difficulty: mark('5 is hardest'),
  risk: mark('Of breaking what users rely on; 5 is gravest'),
  decision: z.string().max(1000).optional().describe('Only if a person must decide something first: what'),
});
export type Direction = z.infer<typeof directionSchema>;

export const drawSchema = z.object({
  at: z.number(),
  runId: z.string(),
  weights: z.record(z.string(), z.number()),
  /** From 0 up to 1. With the weights, it gives the topic. */
  roll: z.number(),
  topic: z.enum(NAMES),
  /** Set once research has answered. Until then this draw is reused. */
  proposed: z.array(directionSchema).optional(),
});
export type Draw = z.infer<typeof drawSchema>;

/** A topic's weight is halved for each of the last draws that it won. */
export function drawTopic(earlier: Draw[], roll: number): Pick<Draw, 'weights' | 'roll' | 'topic'> {
  const recent = earlier.slice(-REMEMBERED_DRAWS);
  const weightOf = (name: Topic): number =>
    TOPICS[name].weight / 2 ** recent.filter(({ topic }) => topic === name).length;
  let left = roll * NAMES.reduce((sum, name) => sum + weightOf(name), 0);
  const topic = NAMES.find((name) => (left -= weightOf(name)) < 0) ?? 'correctness';
  return { weights: Object.fromEntries(NAMES.map((name) => [name, weightOf(name)])), roll, topic };
}

/** From 0 to 100. */
export function scoreOf({ value, fit, evidence, difficulty, risk }: Direction): number {
  return 2.5 * (3 * (value - 1) + 2 * (fit - 1) + 2 * (evidence - 1) + (5 - difficulty) + 2 * (5 - risk));
}

export function bestOf(directions: Direction[]): Direction | undefined {
  return directions.filter((one) => scoreOf(one) >= LEAST_SCORE).sort((a, b) => scoreOf(b) - scoreOf(a))[0];
}

/** What a person has to settle before it is built, if anything. */
export function questionAbout({ decision, risk }: Direction): string | undefined {
  if (decision?.trim()) return decision.trim();
  return risk >= RISK_FOR_A_PERSON ? `Research rates its risk ${risk} of 5.` : undefined;
}
