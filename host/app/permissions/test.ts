// Turns what a person types after `moss permissions test` into the call that a model would make.
import { Exit, MossError } from '../../../shared/error.ts';
import { cmdWord, shellWord } from '../../../shared/text.ts';
import type { Effect } from '../../policy/effect.ts';
import { hostPlace } from '../../policy/files.ts';
import type { Policy } from '../../policy/policy.ts';
import { parseRule } from '../../policy/rule.ts';
import { EFFECT_OF } from '../../policy/tools.ts';
import { gatherScripts, readHostScript } from '../../tools/shell/scripts.ts';
import { resolvePath } from '../../tools/files/path.ts';
import type { Settings } from '../../config/settings.ts';
import { decide } from '../../policy/decide.ts';
import { type PermissionOptions, policyFor } from '../agent/policy.ts';

interface Typed {
  tool: string;
  argument: string | undefined;
  device?: string | undefined;
}

/** One word is shell text. Several are a program and its arguments, which the user's shell has already split. */
function joined(words: string[]): string | undefined {
  return words.length > 1
    ? words.map(process.platform === 'win32' ? cmdWord : shellWord).join(' ')
    : words[0];
}

function readTyped(words: string[], device: string | undefined): Typed {
  const [first = '', ...rest] = words;
  if (rest.length === 0 && /^[\w@.-]+\([^)].*\)$|^mcp__\S+$/s.test(first.trim())) {
    const rule = parseRule(first);
    return { tool: rule.tool, argument: rule.pattern, device: rule.device ?? device };
  }
  if (EFFECT_OF.has(first)) return { tool: first, argument: joined(rest), device };
  return { tool: 'exec', argument: joined(words), device };
}

const ON_A_BOARD = new Map([
  ['exec', 'device_exec'],
  ['read_file', 'device_file_read'],
  ['write_file', 'device_file_write'],
  ['edit_file', 'device_file_write'],
]);

async function effectOf({ tool, argument = '', device = 'board' }: Typed, policy: Policy): Promise<Effect> {
  const kind = EFFECT_OF.get(tool) ?? 'opaque';
  if (kind === 'opaque') return { kind, description: `calling ${tool}` };
  if (argument.trim() === '') {
    throw new MossError(Exit.usage, `There is nothing for ${tool} to act on.`, {
      next: 'moss permissions test --help',
    });
  }
  switch (kind) {
    case 'read':
    case 'write':
      return {
        kind,
        path: resolvePath(
          policy.workspace,
          argument.replace(/^~(?=[\\/]|$)/, () => policy.home),
        ),
      };
    case 'exec':
      return {
        kind,
        command: argument,
        scripts: await gatherScripts(argument, hostPlace(policy), readHostScript),
      };
    case 'fetch':
      return { kind, url: argument.includes('://') ? argument : `https://${argument}` };
    case 'device_exec':
      return { kind, device, command: argument };
    default:
      return { kind, device, path: argument };
  }
}

/** Whether the call would be allowed, asked about or denied. Nothing is run. */
export async function testPermission(
  settings: Settings,
  { words, device, ...options }: PermissionOptions & { words: string[]; device?: string },
): Promise<ReturnType<typeof decide> & { tool: string }> {
  const policy = policyFor(settings, options);
  const typed = readTyped(words, device?.trim().replace(/^local$/i, 'local'));
  const tool = (typed.device === undefined ? undefined : ON_A_BOARD.get(typed.tool)) ?? typed.tool;
  const decision = decide(policy, tool, [await effectOf({ ...typed, tool }, policy)]);
  const aside = decision.isForApprover ? " In a run, its approver may say yes in the user's place." : '';
  return { tool, ...decision, reason: decision.reason + aside };
}
