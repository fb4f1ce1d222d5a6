// The settings by name, with the words that each takes. They are read off the schema, so none is forgotten.
import * as z from 'zod';
import { configSchema } from '../../config/schema.ts';
import { FLAG_VALUES, plain, profileNames, type Candidate } from './choices.ts';

type Schema = z.core.JSONSchema._JSONSchema;
type Setting = [name: string, words: string[]];

function settingsIn(schema: Schema, path: string[]): Setting[] {
  if (typeof schema === 'boolean') return [];
  const { properties, additionalProperties = false, type, enum: words = [] } = schema;
  const name = path.join('.');
  if (name === 'profiles')
    return profileNames().flatMap((profile): Setting[] => [
      [`${name}.${profile}`, []],
      ...settingsIn(additionalProperties, [name, profile]),
    ]);
  if (properties)
    return Object.entries(properties).flatMap(([key, inner]) => settingsIn(inner, [...path, key]));
  return name === 'version' ? [] : [[name, type === 'boolean' ? ['true', 'false'] : words.map(String)]];
}

/** What may follow `config get`, `set` or `unset`, and then `setting` if that has been typed. */
export function settingValues(verb: string, setting?: string): Candidate[] {
  if (!['get', 'set', 'unset'].includes(verb)) return [];
  const all = new Map(settingsIn(z.toJSONSchema(configSchema, { unrepresentable: 'any' }), []));
  // A key belongs in `moss setup`, which keeps it out of every history.
  if (setting === undefined)
    return plain([...all.keys()].filter((name) => verb !== 'set' || !name.endsWith('apiKey')));
  if (verb !== 'set' || !all.has(setting)) return [];
  return plain(FLAG_VALUES[setting]?.() ?? all.get(setting));
}
