// Runs the model's tool calls and logs their outcomes. An error in a call becomes that call's result.
import { randomUUID } from 'node:crypto';
import { sep } from 'node:path';
import { describeError } from '../../shared/error.ts';
import type { ToolCall } from '../../shared/message.ts';
import type { SideEffect } from '../ledger/events/conversation.ts';
import { withLiveOutput } from '../ledger/live-output.ts';
import type { Run } from '../ledger/run.ts';
import { onlyReads, type Effect } from '../policy/effect.ts';
import { confinementOf } from '../policy/policy.ts';
import type { Checkpoints } from './checkpoint/checkpoints.ts';
import { lastTurn } from './history.ts';
import type { Hooks } from './hooks.ts';
import { clipOutput, shorten } from './output.ts';
import { describeEffect, type Permissions } from './permissions.ts';
import type { Tool, ToolContext, ToolResult } from './tool.ts';
import { validate, type Toolbox } from './toolbox.ts';

const MOST_AT_ONCE = 8;
const LONGEST_DIFF = 100_000;

const INTERRUPTED = 'The user interrupted this call. It may have done part of its work.';
export const NOT_RUN = 'Not run: the turn was interrupted before this call.';
const UNKNOWN_OUTCOME =
  'moss stopped while this call was running, so it may have done all, part or none of its work. It was not run again: look at the state before you repeat it.';

export interface Batch {
  run: Run;
  toolbox: Toolbox;
  permissions: Permissions;
  checkpoints: Checkpoints;
  hooks: Hooks;
  signal: AbortSignal;
  longestOutput: number;
  onJob: ToolContext['onJob'];
  isCheck: ((command: string) => boolean) | undefined;
}

interface Prepared {
  call: ToolCall;
  tool: Tool;
  input: unknown;
  effects: Effect[];
  context: ToolContext;
}

const failure = (error: unknown): ToolResult => ({ text: describeError(error), isError: true });

function finish({ run, longestOutput }: Batch, callId: string, name: string, result: ToolResult): void {
  run.append({
    type: 'tool_finished',
    callId,
    name,
    ...result,
    text: clipOutput(result.text, run.dir, longestOutput),
    diff: result.diff && shorten(result.diff, LONGEST_DIFF),
    isError: result.isError ?? false,
  });
}

/** Gives every open call an outcome without running it; or, with no `reason`, only those that had started. */
export function closeOpenCalls(run: Run, reason?: string): void {
  for (const { call, started } of lastTurn(run.entries)?.open ?? []) {
    const text = started ? UNKNOWN_OUTCOME : reason;
    if (text) run.append({ type: 'tool_finished', callId: call.id, name: call.name, text, isError: true });
  }
}

function contextFor({ run, permissions, signal, onJob }: Batch, callId: string, tool: string): ToolContext {
  return {
    run,
    onJob,
    workspace: permissions.policy.workspace,
    signal,
    get confinement() {
      return confinementOf(permissions.policy);
    },
    authorize: (effect) => permissions.authorize({ callId, tool, effects: [effect] }, signal),
    askUser: (question, choices) => permissions.askUser(question, choices, signal),
  };
}

/** Throws if a hook, the policy or the user refuses the call. */
async function admit(batch: Batch, call: ToolCall, tool: Tool, given: unknown): Promise<Prepared> {
  const { permissions, hooks, signal } = batch;
  const { name } = tool;
  const input = validate(
    tool,
    hooks.beforeTool ? await hooks.beforeTool(name, given, signal, call.id) : given,
  );
  const context = contextFor(batch, call.id, name);
  const effects = await tool.effects(input, context);
  const preview = async (): Promise<string | undefined> => tool.preview?.(input, context);
  const doubt = await hooks.reviewCall?.({ id: call.id, name, effects }, signal);
  await permissions.authorize({ callId: call.id, tool: name, effects, preview, doubt }, signal);
  return { call, tool, input, effects, context };
}

/** Undefined where the call was refused, which is then its outcome. */
async function prepare(batch: Batch, call: ToolCall): Promise<Prepared | undefined> {
  const { toolbox, signal } = batch;
  let name = call.name;
  try {
    const { tool, input: given } = toolbox.find(call);
    name = tool.name;
    return await admit(batch, call, tool, given);
  } catch (error) {
    // If the question was interrupted, the call stays open and is asked again on resume.
    signal.throwIfAborted();
    finish(batch, call.id, name, failure(error));
    return undefined;
  }
}

async function attempt({ call, tool, input, context }: Prepared): Promise<ToolResult> {
  try {
    const result = await withLiveOutput(
      context.run,
      (onOutput) => tool.run(input, Object.assign(context, { onOutput })),
      call.id,
    );
    // A check that was stopped half-way has neither passed nor failed.
    return context.signal.aborted && result.isError ? failure(`${INTERRUPTED}\n${result.text}`) : result;
  } catch (error) {
    return failure(context.signal.aborted ? INTERRUPTED : error);
  }
}

async function afterHooks(
  batch: Batch,
  { call, tool, input, effects }: Prepared,
  result: ToolResult,
): Promise<ToolResult> {
  const { hooks, checkpoints, signal } = batch;
  if (!hooks.afterTool) return result;
  const checked = result.ran && batch.isCheck?.(result.ran.command) ? await checkpoints.mark() : undefined;
  try {
    const kept = await hooks.afterTool(tool.name, input, result, signal, {
      id: call.id,
      name: tool.name,
      effects,
    });
    // If a hook changed files after a check ran, the check no longer counts.
    return checked === undefined || checked === (await checkpoints.mark())
      ? kept
      : { ...kept, ran: undefined };
  } catch (error) {
    return failure(`The call ran, and its result was withheld: ${describeError(error)}`);
  }
}

function deedOf(effect: Effect, workspace: string): SideEffect | [] {
  switch (effect.kind) {
    case 'write':
      return effect.path.startsWith(workspace + sep) ? [] : { kind: 'wrote', what: effect.path };
    case 'device_write':
      return { kind: 'wrote', what: effect.path, device: effect.device };
    case 'exec':
      return { kind: 'ran', what: effect.command };
    case 'device_exec':
      return { kind: 'ran', what: effect.command, device: effect.device };
    case 'opaque':
      return { kind: 'called', what: effect.description };
    default:
      return [];
  }
}

async function execute(batch: Batch, prepared: Prepared): Promise<void> {
  const { call, tool, input, effects } = prepared;
  const { run, checkpoints, signal } = batch;
  const { policy } = batch.permissions;
  const cannotWrite = policy.hasSandbox && confinementOf(policy) === 'read-only';
  // A check counts only for the files that it ran on, so a checkpoint is taken before and after it.
  const isCheck =
    !cannotWrite && effects.some((effect) => effect.kind === 'exec' && batch.isCheck?.(effect.command));
  if (isCheck) await checkpoints.mark();
  else if (!cannotWrite) await checkpoints.before(effects);
  signal.throwIfAborted();
  run.append({
    type: 'tool_started',
    callId: call.id,
    name: tool.name,
    input,
    actions: effects.map(describeEffect),
    deeds: onlyReads(effects) ? undefined : effects.flatMap((effect) => deedOf(effect, policy.workspace)),
  });
  const result = await afterHooks(batch, prepared, await attempt(prepared));
  finish(batch, call.id, tool.name, result);
  if (isCheck) await checkpoints.mark();
}

/** A read on the user's behalf. Rules and hooks hold as for the model's calls, and the caller stores the result. */
export async function readForUser(batch: Batch, name: string, given: object): Promise<ToolResult> {
  const call = { id: `attach_${randomUUID()}`, name, arguments: JSON.stringify(given) };
  try {
    const { tool, input } = batch.toolbox.find(call);
    const prepared = await admit(batch, call, tool, input);
    const result = await afterHooks(batch, prepared, await attempt(prepared));
    return { ...result, text: clipOutput(result.text, batch.run.dir, batch.longestOutput) };
  } catch (error) {
    batch.signal.throwIfAborted();
    return failure(error);
  }
}

/** Consecutive reads run in parallel. Any other call runs alone, in order. */
export async function runCalls(batch: Batch, calls: ToolCall[]): Promise<void> {
  let reads: Promise<unknown>[] = [];
  const drain = async (): Promise<void> => {
    const running = reads;
    reads = [];
    await Promise.allSettled(running);
    await Promise.all(running);
  };
  try {
    for (const call of calls) {
      batch.signal.throwIfAborted();
      const prepared = await prepare(batch, call);
      if (!prepared) continue;
      const isRead = onlyReads(prepared.effects);
      if (!isRead || reads.length === MOST_AT_ONCE) await drain();
      const running = isRead
        ? execute(batch, prepared)
        : batch.checkpoints.alone(() => execute(batch, prepared));
      // The error is thrown later, when the reads are awaited.
      running.catch(() => {});
      if (isRead) reads.push(running);
      else await running;
    }
  } finally {
    await drain();
  }
}
