// The inputs of the lane tools.
import * as z from 'zod';

export const text = z.string().trim().min(1);

const work = {
  task: text.describe('All that it needs to know: it sees nothing of this conversation'),
  accept: text.optional().describe('A command that must exit 0. Only with one can the lane end verified'),
  max_turns: z.int().min(1).max(200).optional().describe('Default 50'),
};

export const member = z.strictObject({
  name: text,
  ...work,
  role: text.optional().describe('Default full'),
  after: z.array(text).optional().describe('Members that must end well first'),
  device: text.optional(),
});

export const subagent = z.strictObject({
  ...work,
  role: text.optional().describe('Default explore'),
  name: text.optional(),
  background: z.boolean().optional().describe('Return at once; the report arrives as a message'),
  devices: z
    .array(text)
    .min(1)
    .optional()
    .describe('One lane for each of these boards; "all" is every board'),
  each: z.array(text).min(1).optional().describe('One lane for each of these items'),
});

export const assignment = z.strictObject({ name: text, ...work });
export const names = z.array(text).min(1).optional().describe('Default all');
export const waiting = z.strictObject({
  names,
  timeout: z.number().positive().optional().describe('Seconds'),
});

export type MemberInput = z.infer<typeof member>;
export type SubagentInput = z.infer<typeof subagent>;
export type AssignmentInput = z.infer<typeof assignment>;
export type WaitInput = z.infer<typeof waiting>;
