// Finds and reads Markdown files. A bad one is named and skipped.
import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../shared/error.ts';
import { readTextFile } from '../config/json-file.ts';
import { isWithin } from '../policy/paths.ts';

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

const MARKDOWN = /\.mdc?$/i;
const LARGEST_BYTES = 256 * 1024;
const MOST_FILES = 5000;

export interface MarkdownOptions {
  /** Set for what a stranger may have written: a link that leaves this folder is not followed. */
  within?: string;
  /** The most files and folders to look at. */
  most?: number;
  problems: string[];
}

export interface MarkdownFile extends Markdown {
  file: string;
  /** The steps from the folder that was searched, the last without its extension. */
  steps: string[];
}

function skip({ problems }: MarkdownOptions, path: string, error: unknown): void {
  problems.push(`Skipped ${path}: ${messageOf(error).replace(`Cannot read ${path}: `, '')}`);
}

/** Each file at or below `root`, as the steps that lead to it. `choose` narrows what a folder holds. */
export function listFiles(
  root: string,
  reading: MarkdownOptions,
  choose = (names: string[]): string[] => names.filter((name) => !name.startsWith('.')),
): string[][] {
  const found: string[][] = [];
  const { most = MOST_FILES } = reading;
  let visits = 0;
  function visit(steps: string[], above: string[]): void {
    const path = join(root, ...steps);
    if (++visits > most) return;
    try {
      const real = realpathSync(path);
      if (reading.within !== undefined && !isWithin(real, reading.within))
        throw new Error(`it is a link that leads out of ${reading.within}.`);
      const stats = statSync(real);
      if (stats.isFile()) found.push(steps);
      else if (!stats.isDirectory()) throw new Error('it is not a file.');
      else if (!above.includes(real))
        for (const name of choose(readdirSync(real).toSorted())) visit([...steps, name], [...above, real]);
    } catch (error) {
      skip(reading, path, error);
    }
  }
  if (existsSync(root)) visit([], []);
  if (visits > most)
    skip(reading, `part of ${root}`, `it holds more than ${most.toLocaleString('en')} files.`);
  return found;
}

function readText(file: string): string {
  // Otherwise a link named rule.md would put a .env into the prompt, past any deny rule.
  if (!MARKDOWN.test(realpathSync(file))) throw new Error('it is a link to a file that is not Markdown.');
  if (statSync(file).size > LARGEST_BYTES) throw new Error('it is larger than 256 KiB.');
  return readTextFile(file) ?? '';
}

/** `root` is a folder, or one file. `interpret` throws to have a file skipped. */
export async function readMarkdownFiles<T>(
  root: string,
  reading: MarkdownOptions,
  interpret: (markdown: MarkdownFile) => T,
  choose?: (names: string[]) => string[],
): Promise<T[]> {
  const read: T[] = [];
  for (const path of listFiles(root, reading, choose)) {
    const file = join(root, ...path);
    if (!MARKDOWN.test(file) || /^readme\.md$/i.test(path.at(-1) ?? '')) continue;
    const steps = (path.length > 0 ? path : file.split(/[\\/]/).slice(-1)).map((step) =>
      step.replace(MARKDOWN, ''),
    );
    try {
      const markdown = await parseMarkdown(readText(file));
      if (markdown.body === '') throw new Error('it holds no text.');
      read.push(interpret({ ...markdown, file, steps }));
    } catch (error) {
      skip(reading, file, error);
    }
  }
  return read;
}
