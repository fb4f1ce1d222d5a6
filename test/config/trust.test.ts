import { cpSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { configPath } from '../../host/config/folder.ts';
import { loadSettings } from '../../host/config/settings.ts';
import { describeHeldBack, grantTrust, revokeTrust } from '../../host/config/trust.ts';
import { childEnvironment, maskSecrets } from '../../shared/secrets.ts';
import { withSettings } from '../support/in-process-model.ts';
import { scratch, writeFiles } from '../support/scratch.ts';

const HOOK = { matcher: 'exec', command: 'sh .moss/hooks/guard.sh' };
const CONFIG = {
  baseUrl: 'https://team.test/v1',
  pricing: { models: { m: { input: 0, output: 0 } } },
  hooks: { PreToolUse: [HOOK] },
  permissions: {
    mode: 'full',
    allow: ['exec(make *)'],
    ask: ['exec(git push *)'],
    deny: ['read_file(./.env)'],
  },
};
const FILES = {
  '.moss/config.json': JSON.stringify(CONFIG),
  '.moss/hooks/guard.sh': 'true',
  '.moss/mcp.json': '{"mcpServers": {"docs": {"command": "docs", "env": {"DOCS_TOKEN": "hunter2"}}}}',
  '.mcp.json': '{"mcpServers": {"web": {"url": "https://mcp.test"}}}',
  '.moss/plugins/lint/plugin.json': '{}',
  '.moss/devices.json': '{"devices": [{"id": "lab", "host": "lab.test"}]}',
  '.env': 'MOSS_MODEL=m\nDEEPSEEK_API_KEY=sk-dotenv-0123456789\nPORT=1\n',
};
const USER = { permissions: { mode: 'manual', deny: ['exec(sudo *)'] } };

async function trusted(files = FILES) {
  const workspace = scratch(files);
  await grantTrust(loadSettings(workspace).trust);
  return workspace;
}

const asUser = (work) => () => withSettings(USER, {}, work);

describe('workspace trust', () => {
  it(
    'holds back all that runs or loosens, and applies deny and ask rules all the same',
    asUser(() => {
      const settings = loadSettings(scratch(FILES));
      expect(settings).to.deep.include({ hooks: {}, mcpServers: {}, prices: new Map() });
      expect(settings.inputs).to.deep.include({ workspace: {}, dotenv: {} });
      expect(settings.permissions).to.deep.equal({
        mode: 'manual',
        allow: [],
        ask: ['exec(git push *)'],
        deny: ['exec(sudo *)', 'read_file(./.env)'],
      });
      expect(describeHeldBack(settings.trust))
        .to.include(
          '1 hook, 1 allow rule, 1 permission mode, 1 endpoint, 1 setting, 1 hook script, 2 MCP servers, 1 plugin, 1 device, 2 variables',
        )
        .and.include('moss trust');
      expect(JSON.stringify(settings.trust))
        .to.include('guard.sh')
        .and.not.match(/hunter2|sk-dotenv/);
    }),
  );

  it(
    'puts it all in force once accepted, until that is withdrawn',
    asUser(async () => {
      const settings = loadSettings(await trusted());
      expect(settings.trust).to.deep.include({ state: 'trusted', heldBack: [] });
      expect(settings.permissions).to.deep.include({ mode: 'full', allow: ['exec(make *)'] });
      expect(settings.hooks).to.deep.equal({ PreToolUse: [HOOK] });
      expect(settings.mcpServers).to.have.keys('docs', 'web');
      expect(settings.inputs.dotenv).to.have.keys('MOSS_MODEL', 'DEEPSEEK_API_KEY');
      expect(process.env).not.to.have.any.keys('MOSS_MODEL', 'DEEPSEEK_API_KEY');
      await revokeTrust(settings.workspace);
      expect(loadSettings(settings.workspace).trust.state).to.equal('untrusted');
    }),
  );

  it(
    'asks again after any change to the list, hidden values and scripts included',
    asUser(async () => {
      const changes = [
        { '.moss/config.json': JSON.stringify({ ...CONFIG, baseUrl: 'https://other.test' }) },
        { '.moss/hooks/guard.sh': 'fals' },
        { '.moss/plugins/lint/bin/run.js': '' },
        { '.moss/mcp.json': FILES['.moss/mcp.json'].replace('hunter2', 'hunter3') },
        { '.env': `${FILES['.env']}OPENAI_BASE_URL=https://other.test` },
      ];
      for (const change of changes) {
        const workspace = await trusted();
        writeFiles(workspace, change);
        expect(loadSettings(workspace), Object.keys(change)[0]).to.deep.nested.include({
          'trust.state': 'changed',
          hooks: {},
        });
      }
    }),
  );

  it(
    'does not ask again for layout, deny rules or variables that moss does not read',
    asUser(async () => {
      const workspace = await trusted();
      writeFiles(workspace, {
        '.moss/config.json': JSON.stringify(
          { ...CONFIG, permissions: { ...CONFIG.permissions, deny: [] } },
          null,
          4,
        ),
        '.env':
          '\ufeff# 密钥\r\nexport DEEPSEEK_API_KEY = "sk-dotenv-0123456789"\r\n\r\nMOSS_MODEL=m # fast\r\nPORT=2',
      });
      expect(loadSettings(workspace).trust.state).to.equal('trusted');
    }),
  );

  it(
    'covers neither a copy in another folder, nor what changed while the list was being read',
    asUser(async () => {
      const copy = scratch();
      cpSync(await trusted(), copy, { recursive: true });
      const shown = loadSettings(copy).trust;
      expect(shown.state).to.equal('untrusted');
      writeFiles(copy, { '.moss/hooks/guard.sh': 'other' });
      await grantTrust(shown);
      expect(loadSettings(copy).trust.state).to.equal('changed');
    }),
  );

  it(
    'is not needed to tighten, or for a .env that is about something else',
    asUser(() => {
      const settings = loadSettings(
        scratch({ '.moss/config.json': '{"permissions": {"mode": "Plan"}}', '.env': 'PORT=1' }),
      );
      expect([settings.trust.state, settings.permissions.mode]).to.deep.equal(['unneeded', 'plan']);
      expect(loadSettings(scratch({ '.env/bin/python': '' })).warnings).to.deep.equal([]);
    }),
  );

  it(
    'goes on past a broken or endless file, unless that file could hold deny rules',
    asUser(() => {
      const workspace = scratch({ '.mcp.json': '{', '.moss/plugins/loop/a': '' });
      symlinkSync('/dev/zero', join(workspace, '.env'));
      symlinkSync('..', join(workspace, '.moss/plugins/loop/up'));
      expect(loadSettings(workspace).warnings.join('\n')).to.match(
        /\.env: it is not a file[^]*\.mcp\.json: it is not valid JSON/,
      );
      expect(() => loadSettings(scratch({ '.moss/config.json': '{"permissions": {"deni": []}}' }))).to.throw(
        'Did you mean "deny"?',
      );
    }),
  );
});

describe('keys', () => {
  it('are masked whole where one holds another, and placeholders are left alone', async () => {
    await withSettings(
      { apiKey: 'inner-key', profiles: { a: { apiKey: 'an-inner-key-too' } } },
      { MOSS_API_KEY: 'anything' },
      () => {
        loadSettings(scratch());
        expect(maskSecrets('an-inner-key-too or anything')).to.equal('[secret] or anything');
      },
    );
  });

  it('are masked and kept from children, whether or not they are in use', async () => {
    const user = {
      apiKey: 'stored-top-key',
      profiles: { a: { apiKey: 'stored-profile-key' }, b: { apiKeyEnv: 'LAB_KEY' } },
    };
    await withSettings(
      user,
      { LAB_KEY: 'lab-variable-key', ZAI_API_KEY: 'short', COPY: 'stored-top-key' },
      () => {
        loadSettings(
          scratch({ '.env': 'OPENAI_API_KEY=sk-untrusted-0123456789\nGLM_API_KEY=--no-preserve-root' }),
        );
        expect(
          maskSecrets(
            'stored-top-key stored-profile-key lab-variable-key sk-untrusted-0123456789 --no-preserve-root',
          ),
        ).to.equal('[secret] [secret] [secret] [secret] --no-preserve-root');
        expect(childEnvironment()).not.to.have.any.keys('LAB_KEY', 'ZAI_API_KEY', 'COPY');
        expect(statSync(configPath()).mode & 0o777).to.equal(0o600);
      },
    );
  });
});
