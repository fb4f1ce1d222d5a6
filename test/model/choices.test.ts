import { expect } from 'chai';
import { changeTo, modelChoices } from '../../host/app/models.ts';
import { connectionOf } from '../../host/config/connection.ts';
import { loadSettings } from '../../host/config/settings.ts';
import { withSettings } from '../support/in-process-model.ts';
import { startModel } from '../support/model.ts';
import { scratch } from '../support/scratch.ts';

const inputsWith = (user, flags = {}) => ({ flags, environment: {}, dotenv: {}, workspace: {}, user });
const { signal } = new AbortController();

describe('the choice of models', () => {
  it("holds the profiles and the server's list, with each server's word for the context size", async () => {
    const server = await startModel();
    server.pages['/v1/models'] = {
      data: [
        { id: 'llama', meta: { n_ctx: 8192, n_ctx_train: 131_072 } },
        { id: 'a/b', context_length: 200_000 },
        { id: 'models/gemini-x', max_input_tokens: null },
        { id: 'clears\u001b[2J' },
        'nonsense',
      ],
    };
    const user = { baseUrl: server.url, model: 'llama', profiles: { pro: { model: 'big' } } };
    expect((await modelChoices(inputsWith(user), signal)).map(({ label }) => label)).to.deep.equal([
      'pro',
      'llama  (8,192 tokens)',
      'a/b  (200,000 tokens)',
      'gemini-x',
    ]);
  });

  it('stays at the endpoint that listed the model, and leaves its size behind with it', async () => {
    const [usual, local] = await Promise.all([startModel(), startModel()]);
    local.pages['/v1/models'] = { data: [{ id: 'listed', max_model_len: 4096 }] };
    const profiles = { local: { baseUrl: local.url, model: 'a' }, usual: { baseUrl: usual.url, model: 'b' } };
    const user = { ...profiles.usual, profiles };
    const { change } = (await modelChoices(inputsWith(user, { model: 'local' }), signal)).at(-1)!;
    const chosen = await withSettings(user, {}, () => loadSettings(scratch(), change).inputs);
    expect(connectionOf(chosen)).to.include({ baseUrl: local.url, model: 'listed', contextWindow: 4096 });
    const back = inputsWith(user, { ...change, ...changeTo('usual', chosen) });
    expect(connectionOf(back)).to.include({ baseUrl: usual.url, model: 'b', contextWindow: undefined });
  });
});
