// What is wrong with a JSON file, in words that never quote a value: the file may hold keys.
import * as z from 'zod';
import { messageOf } from '../../shared/error.ts';
import { didYouMean } from '../../shared/spelling.ts';

const MOST_SHOWN = 5;

export function describeSyntaxError(text: string, error: unknown): string {
  const position = /at position (\d+)/.exec(messageOf(error))?.[1];
  const where =
    position === undefined ? '' : ` at line ${text.slice(0, Number(position)).split('\n').length}`;
  return `it is not valid JSON${where}. Look for a missing or extra comma, a comment, or quotes other than ".`;
}

function unwrapped(schema: unknown): unknown {
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault) return unwrapped(schema.unwrap());
  return schema;
}

function keysAt(outer: unknown, [step, ...rest]: PropertyKey[]): string[] {
  const schema = unwrapped(outer);
  if (schema instanceof z.ZodObject) {
    return step === undefined ? Object.keys(schema.shape) : keysAt(schema.shape[String(step)], rest);
  }
  if (schema instanceof z.ZodRecord) return keysAt(schema.valueType, rest);
  return schema instanceof z.ZodArray ? keysAt(schema.element, rest) : [];
}

export function describeIssues(error: z.ZodError, schema: z.ZodType): string {
  const complaints = error.issues.flatMap((issue) => {
    if (issue.code === 'unrecognized_keys') {
      const known = keysAt(schema, issue.path);
      return issue.keys.map(
        (key) => `unknown key "${[...issue.path, key].join('.')}".${didYouMean(key, known)}`,
      );
    }
    const message = issue.message.replace(/^Invalid (input|option): /, '').replace(/\.?$/, '.');
    return issue.path.length > 0 ? `${issue.path.join('.')}: ${message}` : message;
  });
  return complaints.slice(0, MOST_SHOWN).join('\n  ');
}
