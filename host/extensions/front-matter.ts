// The one reader of Markdown with front matter: skills, commands, rules, agents and memories.

export interface Markdown {
  /** Keys are in lower case without dashes or underscores, and every plain value is a string. */
  fields: Record<string, unknown>;
  body: string;
}

const OPENING = /^---[ \t]*(\n|$)/;
const CLOSING = /^---[ \t]*$/m;

/** Throws, with the cause, if the front matter cannot be read. */
export async function parseMarkdown(written: string): Promise<Markdown> {
  const text = written.replaceAll(/\r\n?/g, '\n').trim();
  if (!OPENING.test(text)) return { fields: {}, body: text };
  const rest = text.replace(OPENING, '');
  const end = CLOSING.exec(rest);
  if (!end) throw new Error('its front matter has no closing --- line.');
  // A workspace without front matter never pays for loading YAML.
  const { parseFields } = await import('./front-matter-fields.ts');
  return {
    fields: parseFields(rest.slice(0, end.index)),
    body: rest.slice(end.index + end[0].length).trim(),
  };
}
