// The one place where settings, model, policy and tools are put together as an agent.
import { type Settings, loadSettings } from '../../config/settings.ts';
import type { ModelFlags } from '../../config/sources.ts';
import { describeHeldBack } from '../../config/trust.ts';
import type { Agent, ConversationSpec } from '../../conversation/agent.ts';
import { closeOpenCalls, NOT_RUN } from '../../conversation/calls.ts';
import { Conversation } from '../../conversation/conversation.ts';
import type { User } from '../../conversation/hooks.ts';
import { joinHooks } from '../../conversation/join-hooks.ts';
import type { Approver } from '../../conversation/permissions.ts';
import { systemPrompt } from '../../conversation/prompt.ts';
import type { Tool } from '../../conversation/tool.ts';
import { keepDeviceSecrets, listDevices } from '../../device/registry/registry.ts';
import { mcpTools } from '../../extensions/mcp/tools.ts';
import type { Extensions, Plugin } from '../../extensions/plugin.ts';
import { prepareLanes } from '../../lanes/lanes.ts';
import type { Run } from '../../ledger/run.ts';
import { createModel } from '../../model/create.ts';
import type { Model } from '../../model/model.ts';
import { confinementOf, type Policy } from '../../policy/policy.ts';
import { askTool } from '../../tools/ask.ts';
import { fileTools } from '../../tools/files/tools.ts';
import { shellTools } from '../../tools/shell/tools.ts';
import { todoTool } from '../../tools/todo.ts';
import { webTools } from '../../tools/web/tools.ts';
import { checkFor, checksOf } from '../chat/project-checks.ts';
import { Extender, type ExtensionOptions } from './extensions.ts';
import { policyFor, restoredLimits, type PermissionOptions } from './policy.ts';

export interface AgentOptions extends PermissionOptions, ExtensionOptions {
  /** In place of the one that the settings name. */
  model?: Model;
  /** Without one, whatever needs approval is refused. */
  user?: User;
  /** Has an observer read along in each of the user's own runs. A function is asked as each conversation opens. */
  observe?: boolean | (() => boolean);
}

export interface ConfiguredAgent extends Agent {
  /** All that extends it. The folders are read once. */
  extensions(): Promise<Extensions>;
  /** In force from the next run. */
  use(plugin: Plugin): void;
}

/** A fresh set, since tools remember what one conversation has read and started. */
export async function builtInTools(settings: Settings, device?: string): Promise<Tool[]> {
  const tools: Tool[] = [...fileTools(), ...shellTools(), todoTool, askTool, ...webTools(settings.webSearch)];
  if (device === undefined && listDevices().length === 0) return tools;
  // Their code brings SSH and gRPC with it.
  const { deviceTools } = await import('../../tools/device/tools.ts');
  return [...tools, ...deviceTools({ device })];
}

function describeLimits(policy: Policy): string {
  if (policy.mode === 'plan') return 'Plan mode: look, change nothing, and answer with a plan.';
  return confinementOf(policy) === 'read-only' ? 'This run is read-only: nothing can be changed.' : '';
}

function policyOf({ run, isSealed }: ConversationSpec, base: Policy, readable: string[]): Policy {
  return {
    ...base,
    // Long output is kept in the run's folder, which a child run's own folder does not hold.
    readable: [...base.readable, ...readable, run.dir],
    isSealed: (path) => [base.isSealed, isSealed].some((seals) => seals?.(path)),
  };
}

/** The user can change the model at any time. */
function approverFor(run: Run, model: () => Model): Approver {
  return async (policy, effects, signal) => {
    const { askApprover } = await import('../permissions/petition.ts');
    return askApprover({ run, model: model(), signal }, policy, effects);
  };
}

/** Throws at once if the model, its key, a permission rule or a hook is wrong, so that no run is begun in vain. */
export function createAgent(settings: Settings, options: AgentOptions = {}): ConfiguredAgent {
  const policy = policyFor(settings, options);
  const model = options.model ?? createModel(settings);
  const extender = new Extender(settings, options);
  keepDeviceSecrets();

  async function converse(spec: ConversationSpec): Promise<Conversation> {
    // A checkout can hold a conversation's log, and with it calls that no model of the user's made.
    if (spec.run.record.kind === 'chat') closeOpenCalls(spec.run, NOT_RUN);
    const base = spec.policy ?? policy;
    const checks = checksOf(spec.run, base.workspace);
    const added = await extender.additionsFor(spec.run, {
      policy: base,
      mode: () => conversation.policy.mode,
      hasUser: options.user !== undefined,
      signal: spec.signal,
    });
    const own = policyOf(spec, base, added.readable);
    const { mcpServers, agents } = await extender.extensions();
    const advice =
      checks.length > 0 ? `The project's checks, to run as they are written: ${checks.join('; ')}` : '';
    const lanes = prepareLanes(agents);
    const conversation: Conversation = new Conversation({
      run: spec.run,
      model,
      policy: own,
      tools: [
        ...(await builtInTools(settings, spec.device)),
        ...lanes.tools,
        ...added.tools,
        ...mcpTools(spec.run, own.workspace, settings, mcpServers),
        ...(spec.tools ?? []),
      ],
      system: spec.isBare
        ? (spec.prompt ?? '')
        : systemPrompt(own.workspace, [...added.prompt, advice, describeLimits(own), spec.prompt ?? '']),
      pinned: spec.pinned,
      isCheck: (command) => checkFor(command, checks, own.workspace) !== undefined,
      hooks: joinHooks([added.hooks, spec.hooks ?? {}]),
      user: options.user,
      approver: approverFor(spec.run, () => conversation.model),
    });
    lanes.attach(agent, conversation);
    if (typeof options.observe === 'function' ? options.observe() : options.observe) {
      const { setObserved } = await import('../../lanes/observer.ts');
      await setObserved({ agent, conversation }, true);
    }
    return conversation;
  }

  const agent: ConfiguredAgent = {
    workspace: settings.workspace,
    model,
    policy,
    user: options.user,
    resumedPolicy(entries) {
      const restored = options.permissionMode === undefined ? restoredLimits(policy, entries) : undefined;
      if (!restored) return policy;
      options.onWarning?.(restored.notice);
      return policyFor(settings, { ...options, ...restored.options });
    },
    converse,
    approverFor: (run) => approverFor(run, () => model),
    attend: (run) => extender.attend(run),
    extensions: () => extender.extensions(),
    use: (plugin) => extender.use(plugin),
  };
  return agent;
}

/** Reads the settings and the extensions, asks nothing, and warns of what it skipped or holds back. */
export async function loadAgent(
  workspace: string,
  flags: ModelFlags,
  options: AgentOptions,
): Promise<ConfiguredAgent> {
  const settings = loadSettings(workspace, flags);
  const agent = createAgent(settings, options);
  const { problems } = await agent.extensions();
  for (const text of [...settings.warnings, describeHeldBack(settings.trust), ...problems]) {
    if (text) options.onWarning?.(text);
  }
  return agent;
}
