// Runs an event's hooks one after another, and decides what their failures mean.
import { join } from 'node:path';
import { messageOf } from '../../../shared/error.ts';
import { shorten } from '../../conversation/output.ts';
import { LOG_FILE } from '../../ledger/log.ts';
import type { RunRecord } from '../../ledger/record.ts';
import { runsFolder } from '../../ledger/store.ts';
import { describeHook, type Hook, type HookEvent, matches } from './hook.ts';
import { type HookShell, type HookReply, runHook } from './reply.ts';

/** The events that a hook can block, and whether a failure does so unless the hook says otherwise. */
const FAILURE_BLOCKS: Partial<Record<HookEvent, boolean>> = {
  UserPromptSubmit: true,
  PreToolUse: true,
  PermissionRequest: true,
  Stop: true,
  SubagentStop: true,
  PostToolUse: false,
  PreCompact: false,
};

export type Fields = Record<string, unknown>;

export interface HookHost {
  hooks: Hook[];
  shell: HookShell;
  /** Where the runs are kept. */
  workspace: string;
  /** For the user, where there is no open run to tell. */
  warn: (text: string) => void;
}

export interface Firing {
  /** Undefined for a hook that this does not concern. It is asked just before each hook runs. */
  fieldsFor(hook: Hook): Fields | undefined;
  onReply?(reply: HookReply): void;
}

/** What the hooks said together. `failed`: it is blocked because one of them did not work. */
export type CombinedReply = Pick<HookReply, 'block' | 'halt' | 'ask' | 'allows'> & {
  context: string[];
  failed?: boolean;
};

/** For an event whose matchers test one word. With no `subject`, every hook matches. */
export function about(subject: string | undefined, fields: Fields): Firing {
  return {
    fieldsFor: ({ matcher }) => (subject === undefined || matches(matcher, subject) ? fields : undefined),
  };
}

export class Dispatcher {
  readonly #host: HookHost;
  readonly #runId: string;
  readonly #tell: (text: string) => void;

  constructor(host: HookHost, runId: string, tell: (text: string) => void) {
    this.#host = host;
    this.#runId = runId;
    this.#tell = tell;
  }

  has(event: HookEvent): boolean {
    return this.#host.hooks.some((hook) => hook.event === event);
  }

  /** Stops at the first hook that blocks. Throws only when aborted. */
  async fire(
    event: HookEvent,
    firing: Firing,
    signal: AbortSignal = new AbortController().signal,
  ): Promise<CombinedReply> {
    const answer: CombinedReply = { context: [] };
    for (const hook of this.#host.hooks) {
      const reply = hook.event === event ? await this.#ask(hook, firing, signal) : undefined;
      if (!reply) continue;
      const { block, halt, failed } = reply;
      if (reply.message) this.#tell(reply.message);
      if (reply.context) answer.context.push(reply.context);
      if ((block ?? halt) !== undefined) {
        if (event in FAILURE_BLOCKS) return { context: answer.context, block, halt, failed };
        this.#tell(`A ${event} hook, which cannot block, said: ${block ?? halt}`);
      }
      answer.ask ??= reply.ask;
      answer.allows ||= reply.allows;
      firing.onReply?.(reply);
    }
    return answer;
  }

  /** Fired after the run's last entry, so no hook can change the verdict. */
  async verdict(record: RunRecord): Promise<void> {
    const { verdict, parentId } = record;
    if (verdict !== null && parentId === null)
      await this.fire('Verdict', about(verdict, { verdict, record }));
  }

  /** Undefined if the hook is not concerned. A matcher that takes too long is a failure of its hook. */
  async #ask(
    hook: Hook,
    firing: Firing,
    signal: AbortSignal,
  ): Promise<(HookReply & { failed?: boolean }) | undefined> {
    const { workspace, shell } = this.#host;
    const { event } = hook;
    const input = {
      hook_event_name: event,
      session_id: this.#runId,
      transcript_path: join(runsFolder(workspace), this.#runId, LOG_FILE),
      cwd: workspace,
    };
    try {
      const fields = firing.fieldsFor(hook);
      return fields && (await runHook(hook, { ...input, ...fields }, shell, signal));
    } catch (error) {
      signal.throwIfAborted();
      const failure = `The ${event} hook \`${shorten(describeHook(hook), 120).replaceAll('\n', ' ')}\` failed: ${messageOf(error)}`;
      if (event in FAILURE_BLOCKS && (hook.blocking ?? FAILURE_BLOCKS[event]))
        return { block: failure, failed: true };
      return { message: failure };
    }
  }
}
