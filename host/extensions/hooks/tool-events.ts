// PreToolUse, PermissionRequest and PostToolUse.
import type { Hooks } from '../../conversation/hooks.ts';
import type { ToolResult } from '../../conversation/tool.ts';
import { callFields, effectsAsCalls, rewritten, type HookCall } from './calls.ts';
import type { CombinedReply, Fields } from './dispatcher.ts';
import type { HookReply } from './reply.ts';
import type { HookSession } from './session.ts';

/** What the hooks need to know of one conversation. */
export interface HookContext {
  session: HookSession;
  workspace: string;
  hasUser: boolean;
  /** The fields that every event of the conversation has. */
  common: () => Fields;
}

function responseOf({ text, isError = false, ran }: ToolResult): Fields {
  return { output: text, success: !isError, ...(ran && { stdout: text, exit_code: ran.exitCode }) };
}

export function toolEvents({ session, workspace, hasUser, common }: HookContext): Hooks {
  /** The calls that PreToolUse has seen, as it left them. */
  const seen = new Map<string, HookCall & Pick<CombinedReply, 'ask' | 'allows'>>();

  function fire(
    event: 'PreToolUse' | 'PermissionRequest' | 'PostToolUse',
    subject: HookCall,
    signal: AbortSignal,
    { more, onReply }: { more?: () => Fields; onReply?: (reply: HookReply) => void },
  ): Promise<CombinedReply> {
    return session.dispatcher.fire(
      event,
      {
        fieldsFor(hook) {
          const fields = callFields(hook, subject, workspace);
          return fields && { ...common(), ...fields, ...more?.() };
        },
        onReply,
      },
      signal,
    );
  }

  async function screen(subject: HookCall, signal: AbortSignal): Promise<CombinedReply> {
    if (session.isHalted) throw new Error('Not run: a hook has stopped the work.');
    const answer = await fire('PreToolUse', subject, signal, {
      onReply({ updatedInput }) {
        if (!updatedInput) return;
        if (subject.via !== undefined)
          throw new Error(
            `Refused: a hook changes such calls, and cannot change this one. Use ${subject.tool}.`,
          );
        subject.input = rewritten(subject.input, updatedInput, workspace);
      },
    });
    session.inbox.push(...answer.context);
    const refusal = session.refusalIn(answer);
    if (refusal !== undefined) throw new Error(`Refused by a hook: ${refusal}`);
    return answer;
  }

  const afterTool: Hooks['afterTool'] = async (tool, input, result, signal, call) => {
    let { text } = result;
    const remarks: string[] = [];
    for (const subject of [{ id: call.id, tool, input }, ...effectsAsCalls(call)]) {
      const answer = await fire('PostToolUse', subject, signal, {
        more: () => ({ tool_response: responseOf({ ...result, text }) }),
        onReply: ({ updatedToolOutput }) => (text = updatedToolOutput ?? text),
      });
      const objection = session.refusalIn(answer);
      if (answer.failed) throw new Error(objection);
      remarks.push(...answer.context, ...(objection === undefined ? [] : [objection]));
    }
    // A hook can change only the result's text, not whether the call failed.
    return { ...result, text: [text, ...remarks.map((remark) => `From a hook: ${remark}`)].join('\n\n') };
  };

  return {
    async beforeTool(tool, input, signal, id) {
      const subject = { id, tool, input };
      const { ask, allows } = await screen(subject, signal);
      seen.set(id, { ...subject, ask, allows });
      return subject.input;
    },

    async reviewCall(call, signal) {
      const own = seen.get(call.id);
      if (!own) return undefined;
      for (const subject of effectsAsCalls(call)) {
        const { ask } = await screen(subject, signal);
        own.ask ??= ask;
      }
      return own.ask && `A hook wants this confirmed: ${own.ask}`;
    },

    // It is asked only where the policy would ask the user, so no answer here reaches a denied call.
    async permissionRequest({ callId, tool, actions, reason }, signal, isApproved) {
      const own = seen.get(callId);
      let isChanged = false;
      const answer = await fire('PermissionRequest', own ?? { id: callId, tool, input: {} }, signal, {
        more: () => ({ reason, actions }),
        onReply: ({ updatedInput }) => (isChanged ||= updatedInput !== undefined),
      });
      const refusal = session.refusalIn(answer);
      if (refusal !== undefined) return { refusal };
      // If the hook changed the input, its approval does not cover the original call.
      const isDoubted = isChanged || answer.ask !== undefined;
      if (!isDoubted && (answer.allows || (own?.allows && own.ask === undefined))) return true;
      if (isApproved) return isDoubted ? 'ask' : undefined;
      if (hasUser)
        session.notify('permission_prompt', `moss needs your approval for ${tool}: ${actions.join('; ')}`);
      return undefined;
    },

    ...(session.dispatcher.has('PostToolUse') && { afterTool }),
  };
}
