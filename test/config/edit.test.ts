import { readFileSync } from 'node:fs';
import { expect } from 'chai';
import { saveDefault, setSetting, unsetSetting } from '../../host/app/settings/edit.ts';
import { configPath } from '../../host/config/folder.ts';
import { rejection, withSettings } from '../support/in-process-model.ts';

/** The file after `work`, less its version. */
function after(config, work) {
  return withSettings(config, {}, async () => {
    await work();
    const { version: _, ...rest } = JSON.parse(readFileSync(configPath(), 'utf8'));
    return rest;
  });
}

describe('changing config.json', () => {
  it('takes text where a setting is text and JSON elsewhere, and leaves the rest as it was written', async () => {
    const file = await after({ retry: { idleTimeout: '2m' } }, async () => {
      await setSetting('model', '7');
      await setSetting('contextWindow', '7');
      await setSetting('pricing.models.gpt-5.4', '{"input": 1, "output": 2}');
      await setSetting('pricing.models.gpt-5.4.output', '3');
    });
    expect(file).to.deep.equal({
      retry: { idleTimeout: '2m' },
      model: '7',
      contextWindow: 7,
      pricing: { models: { 'gpt-5.4': { input: 1, output: 3 } } },
    });
  });

  it('refuses a wrong value or name, and can take an unknown key out', async () => {
    const file = await after({ colour: true, model: 'm' }, async () => {
      await unsetSetting('colour');
      expect((await rejection(setSetting('thinking', 'lots'))).message).to.include('must be one of off');
      expect((await rejection(setSetting('modle', 'x'))).message).to.include('Did you mean "model"?');
    });
    expect(file).to.deep.equal({ model: 'm' });
  });

  it('refuses to move a stored key to another endpoint', async () => {
    const config = { provider: 'qwen', profiles: { a: { apiKey: 'k' } } };
    const file = await after(config, async () => {
      for (const key of ['baseUrl', 'profiles.a.baseUrl']) {
        expect((await rejection(setSetting(key, 'https://a.test'))).message).to.include('belongs to qwen');
      }
    });
    expect(file).to.deep.equal(config);
  });

  it('keeps the key when setup changes only the model, and the old default as a profile when it goes elsewhere', async () => {
    const old = { provider: 'deepseek', apiKey: 'k', model: 'a' };
    expect(await after(old, () => saveDefault({ provider: 'deepseek', model: 'b' }))).to.deep.equal({
      ...old,
      model: 'b',
    });
    const config = {
      ...old,
      profile: 'pro',
      profiles: { pro: { model: 'b' } },
      permissions: { mode: 'plan' },
    };
    expect(await after(config, () => saveDefault({ provider: 'glm' }))).to.deep.equal({
      provider: 'glm',
      permissions: { mode: 'plan' },
      profiles: { pro: { provider: 'deepseek', model: 'b' }, deepseek: old },
    });
  });
});
