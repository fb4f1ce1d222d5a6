import type { Hooks } from './hooks.ts';

/** Runs hooks in order. Each gets what the one before returned, and for a question the first answer wins. */
export function joinHooks(all: Hooks[]): Hooks {
  async function firstAnswer<T>(ask: (hooks: Hooks) => T | Promise<T>): Promise<T | undefined> {
    for (const hooks of all) {
      const answer = await ask(hooks);
      if (answer !== undefined) return answer;
    }
    return undefined;
  }

  async function passOn<T>(
    first: T,
    change: (hooks: Hooks, value: T) => T | undefined | Promise<T>,
  ): Promise<T> {
    let value = first;
    for (const hooks of all) value = (await change(hooks, value)) ?? value;
    return value;
  }

  const afterTool: Hooks['afterTool'] = (name, input, first, ...rest) =>
    passOn(first, (hooks, result) => hooks.afterTool?.(name, input, result, ...rest));

  return {
    prompt: (first, signal) => passOn(first, (hooks, text) => hooks.prompt?.(text, signal)),
    beforeTool: (name, first, ...rest) =>
      passOn(first, (hooks, input) => hooks.beforeTool?.(name, input, ...rest)),
    reviewCall: (...args) => firstAnswer((hooks) => hooks.reviewCall?.(...args)),
    // Left undefined unless needed, since it costs each check two more checkpoints.
    afterTool: all.some((hooks) => hooks.afterTool !== undefined) ? afterTool : undefined,
    permissionRequest: (...args) => firstAnswer((hooks) => hooks.permissionRequest?.(...args)),
    async beforeCompaction(...args) {
      for (const hooks of all) await hooks.beforeCompaction?.(...args);
    },
    async afterCompaction(...args) {
      for (const hooks of all) await hooks.afterCompaction?.(...args);
    },
    stop: (...args) => firstAnswer((hooks) => hooks.stop?.(...args)),
    inbox: () => all.flatMap((hooks) => hooks.inbox?.() ?? []),
  };
}
