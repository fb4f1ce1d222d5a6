// The model sees each skill's name and description, and gets its body only when it asks.
import * as z from 'zod';
import { didYouMean } from '../../shared/spelling.ts';
import { defineTool, type Tool } from '../conversation/tool.ts';
import { tokensIn } from '../model/limits.ts';
import { BUILT_IN_SKILLS } from './built-in-skills.ts';
import { expand } from './commands.ts';
import { findNamed, type Skill } from './plugin.ts';

/** Past this many characters of descriptions, the other skills are listed by name alone. */
const LONGEST_LISTING = 8000;

const input = z.object({ name: z.string(), arguments: z.string().optional() });

function listing(skills: Skill[]): string[] {
  let room = LONGEST_LISTING;
  return skills.map(({ name, description }) =>
    (room -= description.length) > 0 ? `- ${name}: ${description}` : `- ${name}`,
  );
}

const forModel = (all: Skill[]): Skill[] => all.filter(({ onlyFor }) => onlyFor !== 'user');

/** In tokens, by estimate. */
export interface SkillCost {
  name: string;
  /** Its line in the system prompt, which every request holds. */
  listed: number;
  /** Its instructions, from the moment that they are loaded. */
  loaded: number;
}

export function skillCosts(all: Skill[]): SkillCost[] {
  const offered = forModel(all);
  const lines = listing(offered);
  return all.map((skill) => ({
    name: skill.name,
    listed: tokensIn(lines[offered.indexOf(skill)] ?? ''),
    loaded: tokensIn(expand(skill)),
  }));
}

export function skillOffer(all: Skill[]): { prompt: string; tool: Tool } {
  const skills = forModel(all);
  const names = skills.map(({ name }) => name);
  // The built-in ones alone are not worth another tool in every request.
  const deferred = skills.every((skill) => BUILT_IN_SKILLS.includes(skill));
  const tool = defineTool({
    name: 'skill',
    description: "Load a skill's instructions, by its name.",
    deferred,
    input,
    effects: () => [],
    async run({ name, arguments: typed }) {
      const skill = findNamed(skills, name);
      if (skill) return { text: expand(skill, typed), summary: 'loaded' };
      throw new Error(
        `There is no skill "${name}".${didYouMean(name, names)} There are: ${names.join(', ')}.`,
      );
    },
  });
  const how = deferred ? 'call_tool, as the tool `skill` with its `name`' : 'the skill tool';
  const prompt = `# Skills\n\nWhen one fits the task, first load it with ${how}.\n${listing(skills).join('\n')}`;
  return { prompt, tool };
}
