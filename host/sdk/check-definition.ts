// A check as a program gives it: a file's path, or an object, which alone can hold a parser of its own.
import { Script } from 'node:vm';
import * as z from 'zod';
import type { WrittenCheck } from '../../shared/check/check.ts';
import { refuse } from '../../shared/error.ts';
import type { ParserSpec } from '../../shared/parsers/parser.ts';
import type { CheckSource } from '../app/check.ts';
import { callback, label, pathIn, validate } from './options.ts';

export interface ParsedLine {
  /** The line stands for one frame of `fps`. */
  frame?: boolean;
  /** One sample each. Latencies are in ms. */
  metrics?: Record<string, number>;
  /** The camera or stream that the line is about. */
  series?: string;
}

export interface LogParser {
  /** Shown in the run's record. */
  name: string;
  /**
   * Its source text is sent to the board and runs there, so it can use nothing from outside its own body: no
   * import, no outer variable, no `this`. `state` lasts from line to line. A throw makes the check inconclusive.
   */
  parse(line: string, state: Record<string, unknown>): ParsedLine | undefined;
}

interface Reading {
  /** A built-in parser's name, or your own. */
  parser?: string | LogParser;
  frame?: string;
  metrics?: Record<string, string>;
}

type ProbeDefinition = string | (Reading & { run: string; name?: string; ambient?: boolean });

/** The keys of a check file. Durations have their unit, as in `30s`. Paths start from the workspace. */
export interface CheckDefinition extends Omit<WrittenCheck, keyof Reading | 'probe'>, Reading {
  probe?: ProbeDefinition | ProbeDefinition[];
}

function isExpression(code: string): boolean {
  try {
    return Boolean(new Script(`'use strict'; (${code})`));
  } catch {
    return false;
  }
}

function specOf(parser: LogParser): ParserSpec {
  validate('parser', z.object({ name: label, parse: callback }), parser);
  const source = parser.parse.toString();
  // A method's text, `parse(line) {…}`, is an expression only inside an object.
  const code = [source, `Object.values({ ${source} })[0]`].find(isExpression);
  if (code === undefined || /^async\b/.test(source)) {
    refuse(
      `The parser "${parser.name}" cannot be sent to a board.`,
      'Write parse as a plain function: not async, bound or built in.',
    );
  }
  return { name: parser.name, code };
}

function split<Part extends Reading>(part: Part): [written: Part, supplied: ParserSpec] {
  const { parser } = part;
  if (typeof parser !== 'object' || parser === null) return [part, {}];
  return [{ ...part, parser: undefined }, specOf(parser)];
}

/** @internal */
export function checkSource(given: string | CheckDefinition, workspace: string): CheckSource {
  if (typeof given === 'string') return pathIn(workspace, given);
  if (typeof given !== 'object' || given === null) refuse("A check is a file's path, or an object.");
  const [written, supplied] = split(given);
  const probes = [given.probe]
    .flat()
    .map((one) => (one instanceof Object ? split(one) : ([one, {}] as const)));
  const probe = Array.isArray(given.probe) ? probes.map(([one]) => one) : probes[0]?.[0];
  return { keys: { ...written, probe }, parser: supplied, probeParsers: probes.map(([, parser]) => parser) };
}
