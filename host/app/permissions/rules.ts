// The permission rules. A change goes to the user's config.json, and leaves the rest of it as it was written.
import * as z from 'zod';
import { Exit, MossError } from '../../../shared/error.ts';
import { configPath } from '../../config/folder.ts';
import { updateJsonFile } from '../../config/json-file.ts';
import { CONFIG_VERSION } from '../../config/schema.ts';
import { type Settings, readUserConfig } from '../../config/settings.ts';
import { ACTIONS, type Action, type Policy } from '../../policy/policy.ts';
import { parseRestriction, parseRule } from '../../policy/rule.ts';
import { hasSandbox } from '../../tools/shell/sandbox.ts';
import { policyFor } from '../agent/policy.ts';

export { ACTIONS };

const list = z.array(z.string()).optional();
const rulesSchema = z.looseObject({ allow: list, ask: list, deny: list });
const fileSchema = z.looseObject({ permissions: rulesSchema.optional() });

type Rules = z.infer<typeof rulesSchema>;

/** Gives the path of the file that it changed. */
async function changeRules(change: (rules: Rules) => Rules): Promise<string> {
  const format = { version: CONFIG_VERSION };
  await updateJsonFile(
    configPath(),
    fileSchema,
    (file = {}) => ({ ...format, ...file, permissions: change(file.permissions ?? {}) }),
    format,
  );
  return configPath();
}

/** Throws if the rule is malformed. */
export function addRule(action: Action, rule: string): Promise<string> {
  const { text } = action === 'allow' ? parseRule(rule) : parseRestriction(rule);
  return changeRules((rules) => ({ ...rules, [action]: [...new Set([...(rules[action] ?? []), text])] }));
}

/** From every list that holds it. A malformed rule can be removed too. */
export function removeRule(rule: string): Promise<string> {
  const isIt = (text: string): boolean => text.trim() === rule.trim();
  return changeRules((rules) => {
    const holders = ACTIONS.filter((action) => rules[action]?.some(isIt));
    if (holders.length === 0) {
      throw new MossError(Exit.usage, `${configPath()} has no rule ${rule}.`, {
        next: "Run `moss permissions` to see the rules. A workspace's own are in .moss/config.json.",
      });
    }
    return {
      ...rules,
      ...Object.fromEntries(holders.map((action) => [action, rules[action]?.filter((text) => !isIt(text))])),
    };
  });
}

/** The mode and the rules in force, in the order that they count. */
export function listPermissions(settings: Settings): {
  mode: Policy['mode'];
  sandbox: boolean;
  rules: { action: Action; rule: string; source: string }[];
} {
  const own = readUserConfig().permissions ?? {};
  const rules = ACTIONS.flatMap((action) =>
    settings.permissions[action].map((rule) => ({
      action,
      rule,
      source: own[action]?.includes(rule) ? 'user' : 'workspace',
    })),
  );
  return { mode: policyFor(settings).mode, sandbox: hasSandbox(), rules };
}
