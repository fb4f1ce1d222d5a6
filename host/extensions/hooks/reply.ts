// Runs one hook, and reads what it said.
import { formatDuration } from '../../../shared/duration.ts';
import { maskSecrets } from '../../../shared/secrets.ts';
import { describeIssues } from '../../config/complaints.ts';
import { parseJson } from '../../config/json-file.ts';
import { shorten } from '../../conversation/output.ts';
import { type CommandHook, type FunctionHook, type Hook, type HookInput, hookOutputSchema } from './hook.ts';

const DEFAULT_TIMEOUT_MS = 60_000;
const LONGEST_TEXT = 10_000;

export interface Ran {
  /** Null where the signal stopped it. */
  exitCode: number | null;
  stdout: string;
  stderr: string;
}

/** Starts a hook's command with this text on stdin. At the signal it stops all that the command started. */
export type HookShell = (hook: CommandHook, stdin: string, signal: AbortSignal) => Promise<Ran>;

/** A hook's answer in one form, whichever way the hook expressed it. */
export interface HookReply {
  /** Why it refuses what is about to happen. */
  block?: string;
  /** Why the model is to stop altogether. */
  halt?: string;
  /** Why the user is to be asked. */
  ask?: string;
  allows?: boolean;
  /** For the model, and for the user. */
  context?: string;
  message?: string;
  updatedInput?: Record<string, unknown>;
  updatedPrompt?: string;
  updatedToolOutput?: string;
}

const brief = (text: string | undefined): string | undefined => text && shorten(text.trim(), LONGEST_TEXT);
const because = (reason: string | undefined): string => brief(reason) || 'It gave no reason.';

function replyOf(value: unknown): HookReply {
  const parsed = hookOutputSchema.safeParse(value);
  if (!parsed.success)
    throw new Error(`its answer is not valid: ${describeIssues(parsed.error, hookOutputSchema)}`);
  const { decision, reason, stopReason, systemMessage, hookSpecificOutput: own = {} } = parsed.data;
  const words = [decision, own.permissionDecision, own.decision?.behavior];
  const why = because(own.permissionDecisionReason ?? own.decision?.message ?? reason ?? stopReason);
  const halts = parsed.data.continue === false || own.decision?.interrupt === true;
  return {
    block: words.includes('block') || words.includes('deny') ? why : undefined,
    halt: halts ? because(stopReason ?? why) : undefined,
    ask: words.includes('ask') ? why : undefined,
    allows: words.includes('allow') || words.includes('approve'),
    context: brief(own.additionalContext),
    message: brief(systemMessage),
    updatedInput: own.updatedInput ?? own.decision?.updatedInput,
    updatedPrompt: own.updatedPrompt,
    updatedToolOutput: own.updatedToolOutput,
  };
}

function replyIn(stdout: string, { hook_event_name: event }: HookInput): HookReply {
  const text = stdout.trim();
  if (text.startsWith('{')) {
    const value = parseJson(text);
    if (value === undefined) throw new Error('what it printed is not valid JSON.');
    return replyOf(value);
  }
  if (event === 'SessionStart' || event === 'UserPromptSubmit') return { context: brief(text) };
  // A refusal still counts after a line that the script printed by accident.
  return replyOf(parseJson(/^\{[^]*/m.exec(text)?.[0] ?? '') ?? {});
}

async function runCommand(
  hook: CommandHook,
  input: HookInput,
  shell: HookShell,
  signal: AbortSignal,
): Promise<HookReply> {
  const { exitCode, stdout, stderr } = await shell(hook, `${maskSecrets(JSON.stringify(input))}\n`, signal);
  signal.throwIfAborted();
  if (exitCode === 0) return replyIn(stdout, input);
  const said = brief(stderr) || brief(stdout);
  if (exitCode === 2) return { block: because(said) };
  throw new Error(`it exited with ${exitCode}${said ? `: ${said}` : '.'}`);
}

/** A function cannot be killed, so on abort moss just stops waiting for it. */
function runFunction(hook: FunctionHook, input: HookInput, signal: AbortSignal): Promise<HookReply> {
  return new Promise<unknown>((resolve, reject) => {
    signal.addEventListener('abort', reject);
    // Its own copy, so that it can change nothing but by its answer.
    Promise.resolve(hook.run(structuredClone(input), signal)).then(resolve, reject);
  }).then((output) => replyOf(output ?? {}));
}

/** Throws, with the cause, if the hook fails or times out. */
export async function runHook(
  hook: Hook,
  input: HookInput,
  shell: HookShell,
  signal: AbortSignal,
): Promise<HookReply> {
  const { timeoutMs = DEFAULT_TIMEOUT_MS } = hook;
  const late = new AbortController();
  const timer = setTimeout(() => late.abort(), timeoutMs);
  const limit = AbortSignal.any([signal, late.signal]);
  try {
    signal.throwIfAborted();
    return await ('command' in hook
      ? runCommand(hook, input, shell, limit)
      : runFunction(hook, input, limit));
  } catch (error) {
    throw late.signal.aborted ? new Error(`it did not end within ${formatDuration(timeoutMs)}.`) : error;
  } finally {
    clearTimeout(timer);
  }
}
