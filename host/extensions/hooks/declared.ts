// Hooks as JSON files declare them: flat, or in Claude Code's groups.
import * as z from 'zod';
import { parseDuration } from '../../../shared/duration.ts';
import { Exit, messageOf, MossError } from '../../../shared/error.ts';
import { didYouMean, nearest } from '../../../shared/spelling.ts';
import { describeIssues } from '../../config/complaints.ts';
import type { DeclaredHooks } from '../../config/schema.ts';
import { type CommandHook, HOOK_EVENTS, type HookEvent, matches } from './hook.ts';

const LONGEST_MS = 86_400_000;

const matcher = z.string().optional();

const TIMEOUT_FORM = 'it must be a number of seconds, or a duration such as 30s';

const timeout = z
  .union([z.number(), z.string()], TIMEOUT_FORM)
  .transform((value) => Number(value) * 1000 || parseDuration(String(value)))
  .pipe(z.number(TIMEOUT_FORM).positive(TIMEOUT_FORM))
  .transform((ms) => Math.min(ms, LONGEST_MS));

const hookSchema = z.strictObject({
  matcher,
  type: z.literal('command').optional(),
  command: z.string('it is missing').trim().min(1, 'it is empty'),
  timeout: timeout.optional(),
  blocking: z.boolean().optional(),
  async: z.boolean().optional(),
  description: z.string().optional(),
  statusMessage: z.string().optional(),
});

const groupSchema = z.strictObject({
  matcher,
  hooks: z.array(z.record(z.string(), z.unknown())),
  description: z.string().optional(),
});

/** A hook with one of these keys is not run, since ignoring the key would change what it does. */
const UNSUPPORTED_KEYS = ['if', 'args', 'once', 'shell', 'asyncRewake'];

function checked<T>(schema: z.ZodType<T>, value: unknown): T {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  throw new Error(describeIssues(parsed.error, schema));
}

function whatIsUnsupported(written: Record<string, unknown>): string | undefined {
  if (typeof written.type === 'string' && written.type !== 'command') return `of type "${written.type}"`;
  const key = UNSUPPORTED_KEYS.find((name) => name in written);
  return key && `with "${key}"`;
}

function hooksOf(
  event: HookEvent,
  entry: Record<string, unknown>,
  skip: (why: string) => void,
): CommandHook[] {
  const group = 'hooks' in entry ? checked(groupSchema, entry) : undefined;
  return (group?.hooks ?? [entry]).flatMap((written) => {
    const unsupported = whatIsUnsupported(written);
    if (unsupported) {
      skip(`moss runs no hooks ${unsupported}.`);
      return [];
    }
    const hook = checked(hookSchema, written);
    const pattern = hook.matcher ?? group?.matcher;
    matches(pattern, '');
    return {
      event,
      matcher: pattern,
      command: hook.command,
      timeoutMs: hook.timeout,
      blocking: hook.blocking ?? (hook.async ? false : undefined),
      isNested: group !== undefined,
    };
  });
}

/** A mistake throws: a mistyped guard would otherwise guard nothing. What moss lacks is named and skipped. */
export function parseHooks(declared: DeclaredHooks, file: string, problems: string[]): CommandHook[] {
  return Object.entries(declared).flatMap(([name, entries]) => {
    const skip = (why: string): void => void problems.push(`Skipped a ${name} hook in ${file}: ${why}`);
    const event = HOOK_EVENTS.find((known) => known.toLowerCase() === name.trim().toLowerCase());
    try {
      if (event)
        return entries.flatMap((entry) => hooksOf(event, entry, skip)).map((hook) => ({ ...hook, file }));
      if (nearest(name, HOOK_EVENTS))
        throw new Error(`there is no such event.${didYouMean(name, HOOK_EVENTS)}`);
    } catch (error) {
      throw new MossError(Exit.config, `A ${name} hook in ${file} is not valid: ${messageOf(error)}`, {
        next: 'Correct it, or remove it. docs/hooks.md shows the format.',
      });
    }
    skip('moss has no such event.');
    return [];
  });
}
