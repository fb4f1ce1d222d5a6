// What a manager is asked, and how it answers.
import * as z from 'zod';
import { defineTool, type Tool } from '../conversation/tool.ts';
import { orderMembers, type Member } from './members.ts';

export interface Worker extends Omit<Member, 'task' | 'after'> {
  /** What it is good for, as the manager is told. */
  description?: string;
}

export function briefForManager(task: string, workers: Worker[]): string {
  const lines = workers.map(({ name, description, accept }) =>
    [`- ${name}`, description, accept && `judged by \`${accept}\``].filter(Boolean).join('; '),
  );
  return `Share this task out among your workers, with one call of assign_work.\n\n${task}\n\nWorkers:\n${lines.join('\n')}`;
}

/** The manager words the tasks and orders them. It has no say in a worker's role, budget or acceptance. */
export function assignTool(workers: Worker[], onAssigned: (members: Member[]) => void): Tool {
  const assignment = z.strictObject({
    name: z.enum(workers.map(({ name }) => name)),
    task: z.string().trim().min(1),
    after: z.array(z.string()).optional(),
  });
  return defineTool({
    name: 'assign_work',
    description:
      'Give each worker that is needed its task. They work side by side, unless one comes after others.',
    input: z.strictObject({ assignments: z.array(assignment) }),
    effects: () => [],
    async run({ assignments }) {
      const members = assignments.map((one) => ({
        ...workers.find(({ name }) => name === one.name),
        ...one,
      }));
      onAssigned(orderMembers(members, []));
      return { text: 'The workers have their tasks.', endsTurn: true };
    },
  });
}
