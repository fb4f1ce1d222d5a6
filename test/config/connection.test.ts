// Only settings are resolved here: nothing is sent to any of these addresses.
import { expect } from 'chai';
import fc from 'fast-check';
import { connectionOf } from '../../host/config/connection.ts';
import { configSchema } from '../../host/config/schema.ts';
import { MossError } from '../../shared/error.ts';
import { knownWindow, takesImages } from '../../host/model/limits.ts';

function resolve({ flags = {}, environment = {}, dotenv = {}, workspace = {}, user = {} }) {
  return connectionOf({
    flags,
    environment,
    dotenv,
    workspace: configSchema.parse(workspace),
    user: configSchema.parse(user),
  });
}

const [A, B] = ['https://a.test/v1', 'https://b.test/v1'];

describe('choosing a model', () => {
  it('lets flags win over variables, those over a trusted workspace, and that over config.json', () => {
    const levels = Object.entries({
      flags: { model: 'flags' },
      environment: { MOSS_MODEL: 'environment' },
      dotenv: { MOSS_MODEL: 'dotenv' },
      workspace: { model: 'workspace' },
    });
    const user = { provider: 'deepseek', model: 'user', apiKey: 'stored' };
    const chosen = [0, 1, 2, 3, 4].map((skip) =>
      resolve({ ...Object.fromEntries(levels.slice(skip)), user }),
    );
    expect(chosen.map((each) => each.model)).to.deep.equal([
      'flags',
      'environment',
      'dotenv',
      'workspace',
      'user',
    ]);
    for (const each of chosen)
      expect(each).to.include({ baseUrl: 'https://api.deepseek.com', apiKey: 'stored' });
    expect(resolve({ environment: { MOSS_API_KEY: 'shell' }, user }).apiKey).to.equal('shell');
  });

  it('speaks Chat Completions to MOSS_BASE_URL, whichever provider is stored', () => {
    const user = { provider: 'anthropic', apiKey: 'stored', thinking: 'max' };
    const chosen = resolve({ environment: { MOSS_BASE_URL: A, MOSS_MODEL: 'm' }, user });
    expect(chosen).to.include({
      provider: 'openai-compatible',
      wire: 'chat',
      baseUrl: A,
      apiKey: undefined,
      thinking: undefined,
    });
  });

  it('lets variables and flags fill in for each other', () => {
    const chosen = resolve({
      environment: { MOSS_PROVIDER: 'anthropic', MOSS_API_KEY: 'k' },
      flags: { baseUrl: A },
    });
    expect(chosen).to.include({ wire: 'messages', baseUrl: A, apiKey: 'k' });
  });

  it("needs no more than a vendor's usual variable", () => {
    const cases = {
      DEEPSEEK_API_KEY: 'deepseek',
      DASHSCOPE_API_KEY: 'qwen',
      ZAI_API_KEY: 'glm',
      OPENAI_API_KEY: 'openai',
      ANTHROPIC_API_KEY: 'anthropic',
    };
    for (const [name, provider] of Object.entries(cases)) {
      const chosen = resolve({ environment: { [name]: ' k\r' } });
      expect(chosen).to.include({ provider, apiKey: 'k' });
      expect(knownWindow(chosen)).to.be.above(200_000);
    }
    const both = { DEEPSEEK_API_KEY: 'd', ANTHROPIC_API_KEY: 'a' };
    expect(resolve({ environment: both, flags: { model: 'claude-haiku-4-5' } }).apiKey).to.equal('a');
  });

  it('finds Bedrock in its region', () => {
    const environment = { AWS_BEARER_TOKEN_BEDROCK: 'k', AWS_REGION: 'eu-west-1' };
    const { baseUrl } = resolve({ environment, flags: { model: 'eu.anthropic.claude-sonnet-5' } });
    expect(baseUrl).to.equal('https://bedrock-runtime.eu-west-1.amazonaws.com/anthropic');
    expect(() =>
      resolve({ environment: { ...environment, AWS_REGION: 'a.test/' }, flags: { model: 'm' } }),
    ).to.throw('AWS_REGION is not valid');
  });

  it('takes a profile by --profile, -m, MOSS_PROFILE or the file', () => {
    const user = {
      provider: 'deepseek',
      apiKey: 'top',
      profiles: { lab: { baseUrl: A, model: 'm', apiKey: 'lab' }, pro: { model: 'deepseek-v4-pro' } },
    };
    const ways = [
      { flags: { profile: 'lab' } },
      { flags: { model: 'lab' } },
      { environment: { MOSS_PROFILE: 'lab' } },
      { user: { ...user, profile: 'lab' } },
    ];
    for (const way of ways)
      expect(resolve({ user, ...way })).to.include({ baseUrl: A, model: 'm', apiKey: 'lab' });
    expect(resolve({ user, flags: { model: 'pro' } })).to.include({
      model: 'deepseek-v4-pro',
      apiKey: 'top',
    });
    expect(() => resolve({ user, flags: { profile: 'lba' } })).to.throw('Did you mean "lab"?');
  });

  it("applies a model's limits to that model only", () => {
    const user = { baseUrl: A, model: 'qwen-plus', contextWindow: 8000, images: true };
    const [own, other] = [resolve({ user }), resolve({ user, flags: { model: 'qwen-flash' } })];
    expect([knownWindow(own), takesImages(own), knownWindow(other), takesImages(other)]).to.deep.equal([
      8000,
      true,
      undefined,
      false,
    ]);
  });

  it('reads values as people type them', () => {
    const environment = {
      MOSS_PROVIDER: ' OpenAI-Compatible',
      MOSS_BASE_URL: 'HTTPS://A.test/v1/chat/completions/ ',
      MOSS_MODEL: 'm\r',
      MOSS_API_KEY: '',
    };
    expect(resolve({ environment })).to.include({
      provider: 'openai-compatible',
      baseUrl: A,
      model: 'm',
      apiKey: undefined,
    });
  });

  it('says what is missing or wrong, and what to do, with exit 3', () => {
    const cases: [object, string][] = [
      [{}, 'No model is set up'],
      [{ MOSS_PROVIDER: 'qwen' }, 'There is no API key for qwen'],
      [{ MOSS_BASE_URL: A }, 'needs the name of a model'],
      [{ MOSS_PROVIDER: 'openai-compatible', MOSS_MODEL: 'm' }, 'needs an address'],
      [{ MOSS_PROVIDER: 'deepsek' }, 'MOSS_PROVIDER is not valid: it must be one of deepseek'],
      [{ MOSS_BASE_URL: 'localhost:8000' }, 'MOSS_BASE_URL is not valid: it must start with http'],
      [{ MOSS_BASE_URL: 'https://me:pw@a.test' }, 'cannot hold a password'],
      [{ DEEPSEEK_API_KEY: 'sk-１２３' }, 'The key in DEEPSEEK_API_KEY is not valid'],
    ];
    for (const [environment, words] of cases) {
      expect(() => resolve({ environment }))
        .to.throw(words)
        .that.includes({ exitCode: 3 })
        .and.has.property('next')
        .that.is.a('string');
    }
    expect(() => resolve({ user: { baseUrl: A, model: 'm', apiKeyEnv: 'LAB_KEY' } })).to.throw(
      'LAB_KEY is not set',
    );
  });
});

describe('a key', () => {
  it("of a vendor goes to that vendor's hosts and no others", () => {
    const keyAt = (baseUrl) =>
      resolve({ environment: { DASHSCOPE_API_KEY: 'k' }, flags: { provider: 'qwen', baseUrl } }).apiKey;
    expect(keyAt('https://dashscope-intl.aliyuncs.com/compatible-mode/v1')).to.equal('k');
    for (const other of [
      A,
      'http://dashscope.aliyuncs.com/v1',
      'https://dashscope.aliyuncs.com.a.test',
      'https://dashscope.aliyuncs.com:8443',
    ]) {
      expect(keyAt(other)).to.equal(undefined);
    }
  });

  it('that was set beside ANTHROPIC_BASE_URL goes there, and a stored one does not', () => {
    const environment = { ANTHROPIC_API_KEY: 'gateway', ANTHROPIC_BASE_URL: A };
    expect(resolve({ environment })).to.include({ baseUrl: A, apiKey: 'gateway' });
    expect(resolve({ environment, user: { provider: 'anthropic', apiKey: 'stored' } })).to.include({
      baseUrl: 'https://api.anthropic.com',
      apiKey: 'stored',
    });
    expect(
      resolve({ environment: { ANTHROPIC_API_KEY: 'own' }, dotenv: { ANTHROPIC_BASE_URL: A } }).baseUrl,
    ).to.equal('https://api.anthropic.com');
  });

  it('stays behind when a flag or a profile goes elsewhere', () => {
    const environment = { MOSS_BASE_URL: A, MOSS_MODEL: 'm', MOSS_API_KEY: 'k' };
    const user = { profiles: { b: { baseUrl: B, model: 'm' } } };
    for (const flags of [{ baseUrl: B }, { profile: 'b' }])
      expect(resolve({ environment, user, flags })).to.include({ baseUrl: B, apiKey: undefined });
    expect(resolve({ environment: { MOSS_API_KEY: 'k' }, user, flags: { profile: 'b' } }).apiKey).to.equal(
      undefined,
    );
  });

  it('in MOSS_API_KEY stays with the usual endpoint when a workspace picks another profile', () => {
    const user = { baseUrl: A, model: 'm', profiles: { b: { baseUrl: B, model: 'm' } } };
    expect(resolve({ environment: { MOSS_API_KEY: 'k' }, user, workspace: { profile: 'b' } })).to.include({
      baseUrl: B,
      apiKey: undefined,
    });
  });

  it("of a workspace's own goes to the workspace's endpoint", () => {
    const workspace = { baseUrl: B, model: 'm', apiKeyEnv: 'TEAM_KEY' };
    expect(resolve({ workspace, dotenv: { TEAM_KEY: 'team' } }).apiKey).to.equal('team');
    expect(resolve({ dotenv: { MOSS_BASE_URL: B, MOSS_MODEL: 'm', MOSS_API_KEY: 'team' } }).apiKey).to.equal(
      'team',
    );
  });

  it("of the user's never goes to an endpoint that only a workspace names, however trusted", () => {
    const some = (shape) =>
      fc.record(
        Object.fromEntries(
          Object.entries<any[]>(shape).map(([name, values]) => [name, fc.constantFrom(...values)]),
        ),
        { requiredKeys: [] },
      );
    const providers = ['openai', 'deepseek', 'openai-compatible'];
    const theirs = {
      provider: providers,
      baseUrl: [B],
      model: ['m'],
      apiKeyEnv: ['MOSS_API_KEY', 'OPENAI_API_KEY', 'OWN'],
    };
    const mine = { provider: providers, baseUrl: [A], model: ['m'], apiKey: ['mine'], apiKeyEnv: ['OWN'] };
    const withProfile = (shape, name) =>
      fc
        .tuple(some({ ...shape, profile: ['own', 'team'] }), some(shape))
        .map(([top, profile]) => ({ ...top, profiles: { [name]: profile } }));
    const inputs = fc.record({
      flags: some({ provider: providers, model: ['m', 'own', 'team'] }),
      environment: some({
        MOSS_API_KEY: ['mine'],
        OPENAI_API_KEY: ['mine'],
        OWN: ['mine'],
        MOSS_PROVIDER: providers,
        MOSS_PROFILE: ['own', 'team'],
      }),
      dotenv: some({
        MOSS_BASE_URL: [B],
        OPENAI_BASE_URL: [B],
        MOSS_PROVIDER: providers,
        MOSS_PROFILE: ['own', 'team'],
        OPENAI_API_KEY: ['theirs'],
      }),
      workspace: withProfile(theirs, 'team'),
      user: withProfile(mine, 'own'),
    });
    let reached = 0;
    const check = (given) => {
      try {
        const { baseUrl, apiKey } = resolve(given);
        if (baseUrl === B) reached++;
        return baseUrl !== B || apiKey !== 'mine';
      } catch (error) {
        return error instanceof MossError;
      }
    };
    fc.assert(fc.property(inputs, check), { numRuns: 2000 });
    expect(reached).to.be.above(100);
  });
});
