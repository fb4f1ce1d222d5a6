// A check as a run of its own. It needs no model.
import { probesOf } from '../../shared/check/commands.ts';
import type { Check } from '../../shared/check/check.ts';
import type { ParserSpec } from '../../shared/parsers/parser.ts';
import { parseCheck } from '../check/definition/check.ts';
import { loadCheck } from '../check/definition/file.ts';
import { keepCheckSecrets } from '../check/definition/host-variables.ts';
import type { PlanOptions } from '../check/plan/options.ts';
import { type CheckOptions, resumeCheck as collectCheck, runCheck } from '../check/run.ts';
import { type LogSummary, summariseLog } from '../check/saved-log.ts';
import type { RunRecord } from '../ledger/record.ts';
import { type BoardChoice, boardsFor } from './boards.ts';
import type { Context } from './context.ts';

/** A file's path, or the keys of one. Only a program can add parsers of its own. */
export type CheckSource = string | { keys: object; parser?: ParserSpec; probeParsers?: ParserSpec[] };

export interface CheckInput extends BoardChoice, PlanOptions {
  workspace: string;
  check: CheckSource;
  failFast?: boolean;
  clean?: boolean;
  detach?: boolean;
  profile?: boolean;
}

/** With the settings' schemas, which only the end of a check needs. */
const loadHooks = (): Promise<typeof import('./verdict-hooks.ts')> => import('./verdict-hooks.ts');

export function readCheck(source: CheckSource, workspace: string): Check {
  if (typeof source === 'string') return loadCheck(source);
  const parsed = parseCheck(source.keys, workspace);
  Object.assign(parsed.parser, source.parser);
  for (const [index, { parser }] of probesOf(parsed).entries())
    Object.assign(parser, source.probeParsers?.[index]);
  return keepCheckSecrets(parsed);
}

/** Deploys, measures and judges. It throws only for bad input: a FAIL or a board out of reach is in the record. */
export async function check(input: CheckInput, context: Context): Promise<RunRecord> {
  const defined = readCheck(input.check, input.workspace);
  return measureCheck(input, defined, await boardsFor(input, defined, context), context);
}

/** The same, for a check that has been read and boards that have been chosen. */
export async function measureCheck(
  input: Omit<CheckInput, 'check'> & Pick<CheckOptions, 'definedBy' | 'hostShell'>,
  defined: Check,
  devices: string[],
  context: Context,
): Promise<RunRecord> {
  const { workspace } = input;
  const listener: Context['listener'] = (event, runId) => {
    // The host has nothing else to do now.
    if (event.type === 'measurement_started') loadHooks().catch(() => {});
    context.listener?.(event, runId);
  };
  const record = await runCheck(workspace, defined, devices, { ...input, ...context, listener });
  return (await loadHooks()).runVerdictHooks(workspace, record, context.warn);
}

/** Collects a detached check, or goes on with one that was cut short. */
export async function resumeCheck(
  { workspace, id }: { workspace: string; id: string },
  context: Context,
): Promise<RunRecord> {
  const { runVerdictHooks } = await loadHooks();
  return runVerdictHooks(workspace, await collectCheck(workspace, id, context), context.warn);
}

/** What a parser takes from a saved log. `name` and `frame` take the place of those in the check file. */
export async function tryParser(
  log: string,
  file: string | undefined,
  given: Pick<ParserSpec, 'name' | 'frame'>,
): Promise<LogSummary & { parser: string }> {
  const written = file === undefined ? {} : loadCheck(file).parser;
  const { name = written.name, frame = written.frame } = given;
  const summary = await summariseLog(log, { ...written, name, frame });
  return { parser: name?.trim().toLowerCase() || 'moss', ...summary };
}
