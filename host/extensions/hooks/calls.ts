// How a tool call looks to a hook.
import { resolve } from 'node:path';
import * as z from 'zod';
import type { Call } from '../../conversation/hooks.ts';
import { claudeName } from '../../policy/tools.ts';
import type { Fields } from './dispatcher.ts';
import { type Hook, matches } from './hook.ts';

const record = z.record(z.string(), z.unknown());

/** A call, or one effect of a call. */
export interface HookCall {
  id: string;
  tool: string;
  input: unknown;
  /** Set on an effect: the tool that was really called. */
  via?: string;
}

const asFields = (input: unknown): Fields => record.safeParse(input).data ?? {};

/** The name under which a hook knows the tool, if it asks for it at all. */
function nameFor(hook: Hook, tools: string[]): string | undefined {
  const forms = [tools, tools.map(claudeName)];
  const names = 'isNested' in hook && hook.isNested ? forms.toReversed() : forms;
  return names.flat().find((name) => matches(hook.matcher, name));
}

export function callFields(
  hook: Hook,
  { id, tool, input, via }: HookCall,
  workspace: string,
): Fields | undefined {
  // A hook that matches every tool may filter by name itself, and not know about `via`.
  const isCatchAll = matches(hook.matcher, '');
  if (via !== undefined && !isCatchAll && nameFor(hook, [via]) !== undefined) return undefined;
  const name = nameFor(hook, via !== undefined && tool === 'edit_file' ? [tool, 'write_file'] : [tool]);
  if (name === undefined) return undefined;
  const fields = asFields(input);
  const isHostFile = /^(read|write|edit)_file$/.test(tool);
  const place =
    isHostFile && typeof fields.path === 'string' ? { file_path: resolve(workspace, fields.path) } : {};
  return { tool_name: name, tool_input: { ...fields, ...place }, tool_use_id: id, moss_tool: via ?? tool };
}

/** A hook that sends back the `file_path` that it was given has not changed the path. */
export function rewritten(input: unknown, { file_path: file, ...update }: Fields, workspace: string): Fields {
  const fields = asFields(input);
  const isMoved =
    typeof fields.path === 'string' && file !== undefined && file !== resolve(workspace, fields.path);
  return { ...fields, ...update, ...(isMoved && { path: file }) };
}

/**
 * The commands that a call runs and the files that it writes, as the plain calls that they amount to. So
 * `job_start` is no way round a hook on `exec`, and a formatter also sees what `apply_patch` wrote.
 */
export function effectsAsCalls({ id, name, effects }: Call): HookCall[] {
  if (['exec', 'write_file', 'edit_file'].includes(name)) return [];
  return effects.flatMap((effect): HookCall[] => {
    if (effect.kind === 'exec') return [{ id, tool: 'exec', input: { command: effect.command }, via: name }];
    if (effect.kind === 'device_write' && name === 'device_file_edit')
      return [
        { id, tool: 'device_file_write', input: { path: effect.path, device: effect.device }, via: name },
      ];
    return effect.kind === 'write'
      ? [{ id, tool: 'edit_file', input: { path: effect.path }, via: name }]
      : [];
  });
}
