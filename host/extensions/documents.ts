// What the front matter of each kind of file means. These files load without trust, so only their text is used:
// `allowed-tools`, `hooks`, `model` and `permissionMode` are never read.
import { basename, dirname } from 'node:path';
import * as z from 'zod';
import { describeIssues } from '../config/complaints.ts';
import { mossName } from '../policy/tools.ts';
import { type MarkdownFile, type MarkdownOptions, readMarkdownFiles } from './markdown-files.ts';
import type { AgentDefinition, Plugin, Rule, Skill, SlashCommand } from './plugin.ts';

export const DOCUMENT_KINDS = ['skills', 'commands', 'rules', 'agents'] as const;
export type DocumentKind = (typeof DOCUMENT_KINDS)[number];

const LONGEST_DESCRIPTION = 1024;
const LONGEST_FIRST_LINE = 120;

const text = z.string('it must be text').trim();
const flag = z.stringbool('it must be true or false').optional();

/** A YAML list, or one line with commas. A comma within braces or brackets belongs to its item. */
const list = z
  .union(
    [z.array(text), text.transform((line) => line.split(/[,，](?![^{]*\}|[^(]*\))/))],
    'it must be a list',
  )
  .transform((items) => items.map((item) => item.trim()).filter(Boolean))
  .optional();

const described = z.object({ name: text.optional(), description: text.optional() });

const commandFields = described.extend({
  // `[file]` is meant as text, and YAML reads it as a list.
  argumenthint: z
    .union([text, z.array(text).transform((words) => `[${words.join(', ')}]`)])
    .optional()
    .catch(undefined),
});
const skillFields = commandFields.extend({ disablemodelinvocation: flag, userinvocable: flag });
const ruleFields = described.extend({ alwaysapply: flag, globs: list, paths: list });
const agentFields = described.extend({ tools: list, disallowedtools: list });

function fieldsOf<T>(schema: z.ZodType<T>, { fields }: MarkdownFile): T {
  const parsed = schema.safeParse(fields);
  if (parsed.success) return parsed.data;
  throw new Error(describeIssues(parsed.error, schema));
}

export function firstLine(body: string): string {
  const line = Array.from(
    body
      .split('\n', 1)
      .join('')
      .replace(/^#+\s*/, '')
      .trim(),
  );
  return line.length > LONGEST_FIRST_LINE ? `${line.slice(0, LONGEST_FIRST_LINE).join('')}…` : line.join('');
}

/** A name is typed after a slash, so it is one word. */
function common({ file, body }: MarkdownFile, name: string, description = firstLine(body)): SlashCommand {
  return {
    name: name.normalize().trim().replaceAll(/\s+/g, '-'),
    description: description.replaceAll(/\s+/g, ' ').slice(0, LONGEST_DESCRIPTION),
    body,
    file,
  };
}

function commandOf(markdown: MarkdownFile): SlashCommand {
  const { description, argumenthint } = fieldsOf(commandFields, markdown);
  return { ...common(markdown, markdown.steps.join(':'), description), argumentHint: argumenthint };
}

function skillOf(markdown: MarkdownFile): Skill {
  const fields = fieldsOf(skillFields, markdown);
  const ownName = markdown.steps.at(-1) ?? '';
  const folder = /^skill$/i.test(ownName) ? dirname(markdown.file) : undefined;
  return {
    ...common(markdown, fields.name ?? (folder ? basename(folder) : ownName), fields.description),
    argumentHint: fields.argumenthint,
    folder,
    onlyFor: fields.disablemodelinvocation ? 'user' : fields.userinvocable === false ? 'model' : undefined,
  };
}

function ruleOf(markdown: MarkdownFile): Rule {
  const { name, description, alwaysapply, globs = [], paths = [] } = fieldsOf(ruleFields, markdown);
  const patterns = [...globs, ...paths];
  const withoutGlobs = alwaysapply === false ? 'mentioned' : 'always';
  return {
    ...common(markdown, name ?? markdown.steps.join(':'), description),
    applies: patterns.length > 0 && !alwaysapply ? patterns : withoutGlobs,
  };
}

function agentOf(markdown: MarkdownFile): AgentDefinition {
  const { name, description, tools, disallowedtools } = fieldsOf(agentFields, markdown);
  return {
    ...common(markdown, name ?? markdown.steps.at(-1) ?? '', description),
    tools: tools?.map(mossName),
    deniedTools: disallowedtools?.map(mossName),
  };
}

/** The other files in a skill's folder belong to that skill, and are not skills themselves. */
function skillFirst(names: string[]): string[] {
  const skill = names.find((name) => /^skill\.md$/i.test(name));
  return skill === undefined ? names.filter((name) => !name.startsWith('.')) : [skill];
}

/** `places` gives the folders, or single files, that hold each kind. */
export async function readDocuments(
  places: (kind: DocumentKind) => string[],
  reading: MarkdownOptions,
  prefix = '',
): Promise<Required<Pick<Plugin, DocumentKind>>> {
  async function read<T extends { name: string }>(
    kind: DocumentKind,
    interpret: (markdown: MarkdownFile) => T,
  ): Promise<T[]> {
    const choose = kind === 'skills' ? skillFirst : undefined;
    const lists = places(kind).map((place) => readMarkdownFiles(place, reading, interpret, choose));
    return (await Promise.all(lists)).flat().map((item) => ({ ...item, name: prefix + item.name }));
  }
  return {
    skills: await read('skills', skillOf),
    commands: await read('commands', commandOf),
    rules: await read('rules', ruleOf),
    agents: await read('agents', agentOf),
  };
}
