import * as z from 'zod';
import { defineTool } from '../conversation/tool.ts';

/** The list is the input of the last call, so the log alone keeps it. */
export const todoTool = defineTool({
  name: 'todo_write',
  description: 'Replace your todo list. For work of several steps.',
  input: z.object({
    todos: z.array(
      z.object({ content: z.string(), status: z.enum(['pending', 'in_progress', 'completed']) }),
    ),
  }),
  effects: () => [],
  async run({ todos }) {
    const summary = `${todos.filter((todo) => todo.status === 'completed').length} of ${todos.length} done`;
    return { text: `${summary}.`, summary };
  },
});
