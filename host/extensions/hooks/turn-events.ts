// The events around a turn: the prompt, a compaction, and the model's stop.
import type { Hooks } from '../../conversation/hooks.ts';
import { Blocked } from '../../ledger/outcome.ts';
import { about, type Fields } from './dispatcher.ts';
import type { HookContext } from './tool-events.ts';

/** A Stop hook that is never content would otherwise spend tokens for ever. */
const MOST_OBJECTIONS = 5;

/** `prepare` turns what the user typed into what is sent. Hooks see the typed words. */
export function turnEvents(
  { session, hasUser, common }: HookContext,
  prepare: (typed: string, signal: AbortSignal) => Promise<string>,
): Hooks {
  const { dispatcher, isChild } = session;
  let objections = 0;
  let trigger = 'auto';

  async function submit(typed: string, signal: AbortSignal): Promise<string> {
    let prompt = typed;
    const answer = await dispatcher.fire(
      'UserPromptSubmit',
      {
        fieldsFor: () => ({ ...common(), prompt }),
        onReply: ({ updatedPrompt }) => (prompt = updatedPrompt ?? prompt),
      },
      signal,
    );
    const refusal = answer.block ?? answer.halt;
    if (refusal !== undefined) throw new Blocked(`A hook blocked the prompt: ${refusal}`);
    objections = 0;
    return [await prepare(prompt, signal), ...answer.context.map((text) => `From a hook: ${text}`)].join(
      '\n\n',
    );
  }

  return {
    // A child's prompt comes from a model, so the hooks for the user's prompts do not see it.
    prompt: isChild ? undefined : submit,

    inbox() {
      session.throwIfHalted();
      return session.inbox.splice(0).map((text) => `From a hook: ${text}`);
    },

    async beforeCompaction(signal, { isManual, focus = '' }) {
      trigger = isManual ? 'manual' : 'auto';
      const fields = { ...common(), trigger, custom_instructions: focus };
      const { block, halt } = await dispatcher.fire('PreCompact', about(trigger, fields), signal);
      if ((block ?? halt) !== undefined) throw new Blocked(`A hook blocked the compaction: ${block ?? halt}`);
    },

    async afterCompaction(summary, signal) {
      await dispatcher.fire(
        'PostCompact',
        about(trigger, { ...common(), trigger, compact_summary: summary }),
        signal,
      );
      if (!isChild) session.inbox.push(...(await session.begin('compact', signal)));
    },

    async stop(text, signal) {
      const event = isChild ? 'SubagentStop' : 'Stop';
      const fields: Fields = { ...common(), stop_hook_active: objections > 0, last_assistant_message: text };
      if (isChild) fields.agent_id = session.run.id;
      const { block, halt } = await dispatcher.fire(event, about(undefined, fields), signal);
      if (block === undefined || halt !== undefined) {
        objections = 0;
        if (hasUser && session.run.record.kind === 'chat' && !isChild)
          session.notify('idle_prompt', 'moss is waiting for you');
        return undefined;
      }
      if (++objections <= MOST_OBJECTIONS) return `A ${event} hook does not let you stop yet: ${block}`;
      objections = 0;
      throw new Blocked(`A ${event} hook still objects after ${MOST_OBJECTIONS} more tries: ${block}`);
    },
  };
}
