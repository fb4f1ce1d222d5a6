/** Calls a tool as the loop would: validated input, effects put to `allows`, and a throw as an error result. */
export function toolCaller(tools, workspace, allows = (_effect) => true, entries: object[] = []) {
  const authorize = async (effect) => {
    if (!allows(effect)) throw new Error(`Refused: ${JSON.stringify(effect)}`);
  };
  const signal = new AbortController().signal;
  const context = {
    workspace,
    run: { entries },
    signal,
    confinement: 'none',
    authorize,
    askUser: async () => undefined,
  };
  return async (name, given) => {
    const tool = tools.find((candidate) => candidate.name === name);
    const input = tool.input.parse(given);
    try {
      for (const effect of await tool.effects(input, context)) await authorize(effect);
      return await tool.run(input, context);
    } catch (error) {
      return { text: error.message, isError: true };
    }
  };
}
