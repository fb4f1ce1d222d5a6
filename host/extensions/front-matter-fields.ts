import { parseDocument } from 'yaml';
import * as z from 'zod';

const mapping = z.record(z.string(), z.unknown()).nullish();

function parse(text: string): ReturnType<typeof parseDocument> {
  return parseDocument(text, { schema: 'failsafe' });
}

/**
 * Other agents take `description: Use when: …`, `argument-hint: [a] [b]` and `globs: *.py`, so people's files
 * hold them, though YAML does not allow them. Such a value is read as the text that it is.
 */
function quoteLooseValues(text: string): string {
  return text.replaceAll(
    /^([\w-]+[ \t]*:[ \t]+|[ \t]*- +(?=\*))([^\s"'|>].*)$/gm,
    (line, key: string, value: string) => {
      const goesOn = /^\[[^\]]*$|^\{[^}]*$/.test(value);
      const isLoose = value.startsWith('*') || (!goesOn && parse(line).errors.length > 0);
      return isLoose ? key + JSON.stringify(value.trim()) : line;
    },
  );
}

/** A Chinese input method types a full-width colon, and a web page gives no-break spaces. */
function mendTyping(text: string): string {
  return text.replaceAll(/[\u00a0\u3000]/g, ' ').replaceAll(/^([\w-]+) *[:：] */gm, '$1: ');
}

export function parseFields(text: string): Record<string, unknown> {
  const document = parse(quoteLooseValues(mendTyping(text)));
  const [error] = document.errors;
  if (error) {
    const cause = error.message.replace(/ at line \d+[^]*/, '');
    throw new Error(`its front matter is not YAML at line ${(error.linePos?.[0].line ?? 0) + 1}: ${cause}.`);
  }
  const fields = mapping.safeParse(document.toJS());
  if (!fields.success) throw new Error('its front matter is not a list of `key: value` lines.');
  return Object.fromEntries(
    Object.entries(fields.data ?? {})
      .filter(([, value]) => value !== '' && value !== null)
      .map(([key, value]) => [key.toLowerCase().replaceAll(/[-_ ]/g, ''), value]),
  );
}
