import { expect } from 'chai';
import { loadedBy } from '../support/loading.ts';
import { startModel } from '../support/model.ts';
import { newUser } from '../support/moss.ts';

const SLOW = ['node_modules/openai/', 'node_modules/@anthropic-ai/sdk/', 'node_modules/undici/'];

async function slowPackagesOf(args, provider) {
  const model = await startModel(['Hi']);
  return loadedBy(newUser({}, { ...model.env, MOSS_PROVIDER: provider }), args, SLOW);
}

describe('the built binary', () => {
  it('loads an SDK only when its adapter sends a request', async () => {
    const online = ['doctor', '--online'];
    const loaded = await Promise.all([
      slowPackagesOf(['doctor'], 'openai'),
      slowPackagesOf(online, 'deepseek'),
      slowPackagesOf(online, 'anthropic'),
    ]);
    expect(loaded).to.deep.equal([[], [SLOW[0]], [SLOW[1]]]);
  });
});
