// From `/name arguments` to the text that the model is sent.
import { type Extensions, findNamed, type Skill, type SlashCommand } from './plugin.ts';

const PLACEHOLDER = /(\\)?\$(?:ARGUMENTS(?:\[(\d+)\])?|(\d)(?!\w|\.\d))/g;
const INLINE_COMMAND = /(?<=^|\s)!(`[^`\n]+`)/g;

/** All that a user can type after a slash: commands, and then skills. */
export function slashCommands({ commands, skills }: Pick<Extensions, 'commands' | 'skills'>): SlashCommand[] {
  const taken = new Set(commands.map(({ name }) => name.toLowerCase()));
  const typed = skills.filter(({ name, onlyFor }) => onlyFor !== 'model' && !taken.has(name.toLowerCase()));
  return [...commands, ...typed];
}

function splitWords(text: string): string[] {
  return [...text.matchAll(/"([^"]*)"|'([^']*)'|\S+/g)].map(
    ([word, double, single]) => double ?? single ?? word,
  );
}

/** In one pass, so that an argument which holds `$1` stays as it was typed. */
function fillIn(body: string, typed: string): string {
  const words = splitWords(typed);
  // Claude Code counted from $1 at first, and from $0 later. A file shows which it means.
  const first = /(?<!\\)\$0(?!\w|\.\d)/.test(body) ? 0 : 1;
  let isUsed = false;
  const filled = body.replaceAll(PLACEHOLDER, (whole, escape?: string, index?: string, digit?: string) => {
    if (escape) return whole.slice(1);
    const position = index ?? (digit && Number(digit) - first);
    const value = position === undefined ? typed : words[Number(position)];
    isUsed ||= value !== undefined;
    return value ?? whole;
  });
  return isUsed || typed === '' ? filled : `${filled}\n\nArguments: ${typed}`;
}

/** An inline !`command` is left to the model, whose calls pass the permission rules. A file never runs one. */
export function expand({ body, folder }: Pick<Skill, 'body' | 'folder'>, typed = ''): string {
  const text = fillIn(body.replaceAll(INLINE_COMMAND, '(run $1 to see this)'), typed.trim());
  if (folder === undefined) return text;
  const placed = text.replaceAll(/\$\{(?:MOSS|CLAUDE)_SKILL_DIR\}/g, () => folder);
  return `${placed}\n\n(The files that this skill names are in ${folder}.)`;
}

/** Undefined where the line names no command or skill. */
export function expandCommand(
  extensions: Pick<Extensions, 'commands' | 'skills'>,
  line: string,
): string | undefined {
  const [, name, typed] = /^\s*\/(\S+)(.*)$/s.exec(line) ?? [];
  const command = name === undefined ? undefined : findNamed(slashCommands(extensions), name);
  return command && expand(command, typed);
}
