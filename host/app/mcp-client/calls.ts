// One client's calls. They are put to the policy as a headless run's are, and all go in one run's log.
import { describeError, Exit } from '../../../shared/error.ts';
import { didYouMean } from '../../../shared/spelling.ts';
import { plural } from '../../../shared/text.ts';
import { loadCheck } from '../../check/definition/file.ts';
import type { Settings } from '../../config/settings.ts';
import { clipOutput } from '../../conversation/output.ts';
import { describeEffect, Permissions } from '../../conversation/permissions.ts';
import type { ToolContext } from '../../conversation/tool.ts';
import { mended, validate, specOf } from '../../conversation/toolbox.ts';
import { keepDeviceSecrets } from '../../device/registry/registry.ts';
import type { Listener } from '../../ledger/events.ts';
import { Run } from '../../ledger/run.ts';
import { decide } from '../../policy/decide.ts';
import { confinementOf, type Policy } from '../../policy/policy.ts';
import { type PermissionOptions, policyFor } from '../agent/policy.ts';
import { namedDevice } from '../boards.ts';
import type { Answer, ServedTool } from './answer.ts';
import { servedTools, type ServedOptions } from './tools.ts';

const LONGEST_OUTPUT = 30_000;

export interface ClientOptions extends ServedOptions {
  policy: Policy;
}

export class ClientCalls {
  readonly #policy: Policy;
  readonly #tools: ServedTool[];
  readonly #left = new AbortController();
  readonly #calls = new Set<Promise<unknown>>();
  /** Begun at the first call, since clients start their servers in every folder, whether they use them or not. */
  #run: Run | undefined;
  #count = 0;

  constructor(options: ClientOptions) {
    this.#policy = options.policy;
    this.#tools = servedTools(options);
  }

  get offered(): ReturnType<typeof specOf>[] {
    return this.#tools.filter(({ name }) => decide(this.#policy, name, []).action !== 'deny').map(specOf);
  }

  /** Whatever goes wrong with a call is its answer. */
  async call(name: string, input: unknown, signal: AbortSignal, listener: Listener): Promise<Answer> {
    this.#left.signal.throwIfAborted();
    const run = (this.#run ??= Run.start(this.#policy.workspace, {
      kind: 'mcp',
      goal: 'Calls from an MCP client',
    }));
    const stopListening = run.listen(listener);
    const answering = this.#answer(run, name, input, AbortSignal.any([signal, this.#left.signal]));
    this.#calls.add(answering);
    try {
      return await answering;
    } finally {
      this.#calls.delete(answering);
      stopListening();
    }
  }

  /** Stops the calls that are under way, and the jobs that were not started to be kept. */
  async close(): Promise<void> {
    this.#left.abort();
    await Promise.allSettled(this.#calls);
    await Promise.allSettled(this.#tools.map(async (tool) => tool.close?.()));
    const reason = `The client left after ${plural(this.#count, 'call')}.`;
    this.#run?.end({ status: 'completed', verdict: null, exitCode: Exit.ok, reason });
  }

  async #answer(run: Run, name: string, input: unknown, signal: AbortSignal): Promise<Answer> {
    const callId = `call_${++this.#count}`;
    const result = await this.#perform(run, callId, name, input, signal).catch((error: unknown): Answer => ({
      text: signal.aborted
        ? 'The call was cancelled. It may have done part of its work.'
        : describeError(error),
      isError: true,
    }));
    const { summary, isError = false } = result;
    const text = clipOutput(result.text, run.dir, LONGEST_OUTPUT);
    run.append({ type: 'tool_finished', callId, name, text, summary, isError });
    return { ...result, text, isError };
  }

  async #perform(
    run: Run,
    callId: string,
    name: string,
    given: unknown,
    signal: AbortSignal,
  ): Promise<Answer> {
    const policy = this.#policy;
    const tool = this.#tools.find((candidate) => candidate.name === name);
    if (!tool) {
      const names = this.offered.map((offered) => offered.name);
      throw new Error(`There is no tool "${name}".${didYouMean(name, names)}`);
    }
    const permissions = new Permissions(run, policy, {}, undefined);
    const context: ToolContext = {
      run,
      signal,
      workspace: policy.workspace,
      confinement: confinementOf(policy),
      authorize: (effect) => permissions.authorize({ callId, tool: name, effects: [effect] }, signal),
      askUser: async () => undefined,
    };
    const input = validate(tool, mended(tool, given));
    const effects = await tool.effects(input, context);
    await permissions.authorize({ callId, tool: name, effects }, signal);
    signal.throwIfAborted();
    run.append({ type: 'tool_started', callId, name, input, actions: effects.map(describeEffect) });
    return tool.run(input, context);
  }
}

/** Throws if a rule, the board or the check file is wrong. */
export async function openClientCalls(
  settings: Settings,
  input: PermissionOptions & { device?: string; check?: string },
): Promise<ClientCalls> {
  const policy = policyFor(settings, input);
  keepDeviceSecrets();
  const device = await namedDevice(input.device);
  return new ClientCalls({
    policy,
    device,
    check: input.check === undefined ? undefined : loadCheck(input.check),
  });
}
