import { loadSettings } from '../../host/config/settings.ts';
import { createModel } from '../../host/model/create.ts';
import { startModel, type Step } from './model.ts';
import { scratch } from './scratch.ts';

export const HELLO = { system: 'Be brief.', messages: [{ role: 'user' as const, text: 'Hello' }], tools: [] };

/** Runs `work` with these variables, and with a config folder that holds this config. */
export async function withSettings(config, variables, work) {
  const given = { MOSS_CONFIG_DIR: scratch({ 'config.json': JSON.stringify(config) }), ...variables };
  const before = { ...process.env };
  Object.assign(process.env, given);
  try {
    return await work();
  } finally {
    for (const name of Object.keys(given)) delete process.env[name];
    Object.assign(process.env, before);
  }
}

/** The product's model, in this process, talking to a scripted server. `config` is the user's config.json. */
export async function scriptedModel(steps: Step[], config: any = {}) {
  const server = await startModel(steps);
  const whole = {
    baseUrl: server.url,
    model: 'scripted',
    ...config,
    retry: { firstDelay: '1ms', ...config.retry },
  };
  const model = await withSettings(whole, {}, () => createModel(loadSettings(scratch())));
  const events: any[] = [];
  const ask = (request = {}, signal?) =>
    model.reply({ ...HELLO, ...request }, { signal, onEvent: (event) => events.push(event) });
  return { server, model, events, ask };
}

export function rejection(promise) {
  return promise.then(
    (value) => Promise.reject(new Error(`Expected a failure, and got ${JSON.stringify(value)}`)),
    (error) => error,
  );
}
