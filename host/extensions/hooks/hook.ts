// What a hook is. Its input and output are Claude Code's JSON, so that people's scripts work unchanged.
import * as z from 'zod';
import { withinTime } from '../../../shared/time-limit.ts';

export const HOOK_EVENTS = [
  'SessionStart',
  'UserPromptSubmit',
  'PreToolUse',
  'PermissionRequest',
  'PostToolUse',
  'PreCompact',
  'PostCompact',
  'Stop',
  'SubagentStop',
  'Notification',
  'SessionEnd',
  'Verdict',
] as const;
export type HookEvent = (typeof HOOK_EVENTS)[number];

export interface HookInput {
  hook_event_name: HookEvent;
  /** The run's id. */
  session_id: string;
  transcript_path: string;
  cwd: string;
  /** Each event's own fields. */
  [field: string]: unknown;
}

const text = z.string().optional();
const fields = z.record(z.string(), z.unknown()).optional();

export const hookOutputSchema = z.object({
  continue: z.boolean().optional(),
  stopReason: text,
  systemMessage: text,
  decision: z.enum(['block', 'approve']).nullish(),
  reason: text,
  // Rejected here, because ignoring a misplaced denial would allow the call.
  permissionDecision: z.never('it belongs in hookSpecificOutput').optional(),
  hookSpecificOutput: z
    .object({
      hookEventName: text,
      additionalContext: text,
      permissionDecision: z.enum(['allow', 'deny', 'ask']).optional(),
      permissionDecisionReason: text,
      updatedInput: fields,
      updatedPrompt: text,
      updatedToolOutput: text,
      decision: z
        .object({
          behavior: z.enum(['allow', 'deny']),
          message: text,
          interrupt: z.boolean().optional(),
          updatedInput: fields,
        })
        .optional(),
    })
    .optional(),
});
export type HookOutput = z.output<typeof hookOutputSchema>;

interface HookSettings {
  event: HookEvent;
  /** A regular expression that the whole of a tool's name, or of the event's subject, must fit. */
  matcher?: string;
  timeoutMs?: number;
  /** Whether its failure blocks. Each event has a default. */
  blocking?: boolean;
}

export interface CommandHook extends HookSettings {
  command: string;
  /** Written in Claude Code's shape, so its script expects Claude Code's tool names. */
  isNested?: boolean;
  /** The file that declares it, and the folder of its plugin. */
  file?: string;
  pluginRoot?: string;
}

export interface FunctionHook extends HookSettings {
  run(input: HookInput, signal: AbortSignal): HookOutput | void | Promise<HookOutput | void>;
}

export type Hook = CommandHook | FunctionHook;

export function describeHook(hook: Hook): string {
  return 'command' in hook ? hook.command : hook.run.name;
}

/** Throws if the matcher is no regular expression, or takes too long. */
export function matches(matcher: string | undefined, subject: string): boolean {
  const pattern = matcher?.trim().replaceAll(/\s*(?:\||[,，](?![^{]*\}))\s*/g, '|') ?? '';
  if (pattern === '' || pattern === '*') return true;
  // `mcp__docs__*` is how permission rules spell it, and nobody means a run of underscores.
  const whole = new RegExp(`^(?:${pattern.replaceAll('_*', '_.*')})$`, 'i');
  return withinTime(`The hook matcher ${pattern}`, () => whole.test(subject));
}
