// Puts tool calls together from their fragments. Servers agree on very little about those.
import * as z from 'zod';
import type { ToolCall } from '../../../shared/message.ts';
import { parseJson } from '../../config/json-file.ts';

export const fragmentSchema = z.object({
  index: z.number().nullish(),
  id: z.string().nullish(),
  function: z.object({ name: z.string().nullish(), arguments: z.unknown().optional() }).nullish(),
  extra_content: z.unknown().optional(),
});

export interface PartialCall extends ToolCall {
  index: number | undefined;
  extra: unknown;
}

function read({ index, id, function: called, extra_content }: z.output<typeof fragmentSchema>): PartialCall {
  const given = called?.arguments ?? '';
  return {
    index: index ?? undefined,
    id: id ?? '',
    name: called?.name ?? '',
    arguments: typeof given === 'string' ? given : JSON.stringify(given),
    extra: extra_content,
  };
}

/** Without a new id or index to go by: another name, or a second object after a whole one. */
function startsAnother(call: PartialCall, next: PartialCall): boolean {
  if (next.name === '' || call.name === '') return false;
  return (
    next.name !== call.name || (next.arguments.startsWith('{') && parseJson(call.arguments) !== undefined)
  );
}

function continued(calls: PartialCall[], next: PartialCall): PartialCall | undefined {
  const candidates = next.id === '' ? calls : calls.filter((call) => call.id === next.id);
  if (next.index === undefined) return candidates.at(-1);
  // An index not seen before starts a call only if it comes with a name.
  return (
    candidates.findLast((call) => call.index === next.index) ??
    (next.name === '' ? candidates.at(-1) : undefined)
  );
}

export function addFragment(calls: PartialCall[], fragment: z.output<typeof fragmentSchema>): void {
  const next = read(fragment);
  const call = continued(calls, next);
  if (call && !startsAnother(call, next)) {
    call.name ||= next.name;
    call.arguments += next.arguments;
    call.extra ??= next.extra;
  } else if (next.id || next.name || next.arguments) {
    calls.push(next);
  }
}
