import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { startModel } from '../support/model.ts';
import { newUser } from '../support/moss.ts';
import { scratch } from '../support/scratch.ts';

/** Which of the slow packages a command loads, by V8's record of the scripts that ran. */
async function loadedBy(args, provider) {
  const [model, folder] = [await startModel(['Hi']), scratch()];
  const result = await newUser({}, { ...model.env, MOSS_PROVIDER: provider, NODE_V8_COVERAGE: folder }).moss(
    args,
  );
  expect(result.code, result.all).to.equal(0);
  const code = readdirSync(folder)
    .flatMap((name) => JSON.parse(readFileSync(join(folder, name), 'utf8')).result)
    .filter(({ url }) => url.startsWith('file:'))
    .map(({ url }) => readFileSync(new URL(url), 'utf8'))
    .join('');
  return ['openai', '@anthropic-ai/sdk', 'undici'].filter((name) => code.includes(`node_modules/${name}/`));
}

describe('the built binary', () => {
  it('loads an SDK only when its adapter sends a request', async () => {
    const online = ['doctor', '--online'];
    const loaded = await Promise.all([
      loadedBy(['doctor'], 'openai'),
      loadedBy(online, 'deepseek'),
      loadedBy(online, 'anthropic'),
    ]);
    expect(loaded).to.deep.equal([[], ['openai'], ['@anthropic-ai/sdk']]);
  });
});
