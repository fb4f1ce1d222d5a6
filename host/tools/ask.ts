import * as z from 'zod';
import { defineTool } from '../conversation/tool.ts';

export const askTool = defineTool({
  name: 'ask_user',
  description: 'Ask the user a question that only they can answer, with choices if there are any.',
  input: z.object({ question: z.string().min(1), choices: z.array(z.string()).max(9).optional() }),
  deferred: true,
  effects: () => [],
  async run({ question, choices = [] }, context) {
    const answer = await context.askUser(question, choices);
    if (answer !== undefined) return { text: `The user answered: ${answer}`, summary: answer };
    return {
      text: 'Nobody can answer now. Take the safest reading, and say what you assumed.',
      summary: 'no answer',
    };
  },
});
