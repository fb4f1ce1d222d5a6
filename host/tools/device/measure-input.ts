// What device_measure takes: the keys of a check, as the one schema declares them.
import * as z from 'zod';
import { checkSchema } from '../../../shared/check/schema.ts';
import { isFields } from '../../conversation/arguments.ts';
import { deviceName } from './boards.ts';

export const measureInput = z.looseObject({
  file: z.string().optional(),
  profile: z.boolean().optional(),
  device: deviceName,
});

export type MeasureInput = z.infer<typeof measureInput>;

/** Each key with its plainest form only: the whole schema would fill a small model's context. */
export function measureParameters(more: object = {}): Record<string, unknown> {
  const { properties = {} } = z.toJSONSchema(checkSchema, { io: 'input', unrepresentable: 'any' });
  const keys = Object.entries(properties).flatMap(([key, schema]) => {
    const type = (isFields(schema) && schema.type) || 'string';
    return key === 'version'
      ? []
      : [[key, type === 'array' ? { type, items: { type: 'string' } } : { type }]];
  });
  const own = { file: { type: 'string' }, profile: { type: 'boolean' } };
  return { type: 'object', properties: { ...Object.fromEntries(keys), ...own, ...more } };
}
