// What the extensions add to one conversation.
import { existsSync, realpathSync } from 'node:fs';
import type { Hooks } from '../conversation/hooks.ts';
import { joinHooks } from '../conversation/join-hooks.ts';
import type { Tool } from '../conversation/tool.ts';
import { decide } from '../policy/decide.ts';
import { isWithin } from '../policy/paths.ts';
import type { Mode, Policy } from '../policy/policy.ts';
import { expandCommand } from './commands.ts';
import type { HookSession } from './hooks/session.ts';
import { toolEvents } from './hooks/tool-events.ts';
import { turnEvents } from './hooks/turn-events.ts';
import type { Recall } from './memory/recall.ts';
import type { Extensions } from './plugin.ts';
import { mentionedRules, ruleHooks, standingRules } from './rules.ts';
import { skillOffer } from './skills.ts';

/** As hooks know them. */
const MODE_NAMES: Record<Mode, string> = {
  manual: 'default',
  'accept-edits': 'acceptEdits',
  plan: 'plan',
  auto: 'auto',
  full: 'bypassPermissions',
};

export interface Additions {
  tools: Tool[];
  prompt: string[];
  hooks: Hooks;
  /** Folders that the model may read. */
  readable: string[];
}

export interface Setting {
  session: HookSession;
  recall: Recall;
  policy: Policy;
  /** The user can change it in the middle of a turn. */
  mode: () => Mode;
  hasUser: boolean;
  signal?: AbortSignal;
}

/** A skill's folder may be a link to anywhere, but never one that opens the whole of the user's settings. */
function skillFolders({ skills }: Extensions, { configDir }: Policy): string[] {
  return skills
    .flatMap(({ folder }) => (folder !== undefined && existsSync(folder) ? realpathSync(folder) : []))
    .filter((folder) => configDir === undefined || !isWithin(configDir, folder));
}

export async function extend(extensions: Extensions, setting: Setting): Promise<Additions> {
  const { session, recall, policy, mode, hasUser } = setting;
  const { workspace } = policy;
  const { rules } = extensions;
  const skills = skillOffer(extensions.skills);
  const mayLoadSkills = decide(policy, skills.tool.name, []).action !== 'deny';
  const common = (): Record<string, unknown> => ({ cwd: workspace, permission_mode: MODE_NAMES[mode()] });
  const hookContext = { session, workspace, hasUser, common };

  async function prepare(typed: string, signal: AbortSignal): Promise<string> {
    const text = expandCommand(extensions, typed) ?? typed;
    return [text, ...mentionedRules(rules, text), ...(await recall.beside(typed, signal))].join('\n\n');
  }

  const fromHooks = (await session.start(setting.signal)).map(
    (text) => `# From a SessionStart hook\n\n${text}`,
  );
  return {
    tools: [skills.tool, ...recall.tools, ...extensions.tools],
    prompt: [
      ...standingRules(rules),
      extensions.prompt,
      mayLoadSkills ? skills.prompt : '',
      recall.prompt,
      ...fromHooks,
    ],
    hooks: joinHooks([
      turnEvents(hookContext, prepare),
      ruleHooks(rules, session.run, workspace),
      toolEvents(hookContext),
    ]),
    readable: skillFolders(extensions, policy),
  };
}
