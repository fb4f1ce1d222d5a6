import { existsSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { loadSettings } from '../../host/config/settings.ts';
import { grantTrust } from '../../host/config/trust.ts';
import { examinePlugin, installPlugin } from '../../host/app/extensions/plugins.ts';
import { pluginServers } from '../../host/extensions/load.ts';
import { chatUser } from '../support/chat.ts';
import { sayOwn, trustedAgent } from '../support/extensions.ts';
import { call } from '../support/model.ts';
import { scratch, writeFiles } from '../support/scratch.ts';

const PLUGIN = {
  '.claude-plugin/plugin.json': JSON.stringify({
    name: 'ros',
    version: '1.2.0',
    author: { name: 'x' },
    prompt: 'PLUGIN PROMPT',
    commands: './extra',
  }),
  'extra/launch.md': 'Launch $ARGUMENTS with ${CLAUDE_PLUGIN_ROOT}/bin.',
  'skills/bags/SKILL.md': '---\ndescription: Read a bag\n---\nBody',
  'rules/style.md': 'PLUGIN RULE',
  'agents/scout.md': 'Look.',
  'hooks/hooks.json': JSON.stringify({
    description: 'x',
    hooks: { SessionStart: [{ hooks: [{ type: 'command', command: '${CLAUDE_PLUGIN_ROOT}/start.sh' }] }] },
  }),
  'start.sh': '#!/bin/sh\necho PLUGIN HOOK; touch .moss/ran-plugin\n',
};
const SERVERS = {
  '.mcp.json': JSON.stringify({ mcpServers: { docs: { command: '${CLAUDE_PLUGIN_ROOT}/serve' } } }),
};
const below = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([name, text]) => [`${folder}/${name}`, text]));

describe('plugins', () => {
  it('are installed as a copy, work, are listed and are removed', async () => {
    const [user, source] = [await chatUser(['Done.']), scratch(PLUGIN)];
    const installed = await user.moss(['plugin', 'install', source]);
    expect(installed.stdout)
      .to.include('${CLAUDE_PLUGIN_ROOT}/start.sh')
      .and.include('Installed in ~/.config/moss/plugins/ros');
    writeFiles(source, { 'rules/style.md': 'CHANGED' });
    const [again, , listed, all] = await Promise.all([
      user.moss(['plugin', 'install', source]),
      user.ask('/launch camera'),
      user.json(['plugin', 'list']),
      user.json(['capabilities']),
    ]);
    expect(again).to.include({ code: 2 }).and.property('stderr').includes('--force');
    const [system, prompt] = user.model.requests[0].messages.map(({ content }) => content);
    for (const text of ['PLUGIN PROMPT', 'PLUGIN RULE', 'PLUGIN HOOK', 'ros:bags: Read a bag'])
      expect(system).to.include(text);
    expect(prompt).to.equal(`Launch camera with ${user.env.MOSS_CONFIG_DIR}/plugins/ros/bin.`);
    expect(listed.value.plugins[0]).to.include({ name: 'ros', version: '1.2.0', scope: 'user', state: 'on' });
    expect(all.value.capabilities.map(({ kind, name }) => `${kind} ${name}`)).to.include.members([
      'plugin ros',
      'skill ros:bags',
      'slash-command ros:launch',
      'rule ros:style',
      'agent ros:scout',
      'hook SessionStart',
    ]);
    const [wrong, removed] = await Promise.all([
      user.moss(['plugin', 'remove', '..']),
      user.moss(['plugin', 'remove', 'ROS']),
    ]);
    expect([wrong.code, removed.code, readdirSync(join(user.env.MOSS_CONFIG_DIR, 'plugins'))]).to.eql([
      2,
      0,
      [],
    ]);
  });

  it("are neither replaced nor removed where the folder is the user's own repository", async () => {
    const user = await chatUser([], PLUGIN);
    await user.moss(['plugin', 'install', '.']);
    const history = join(user.env.MOSS_CONFIG_DIR, 'plugins/ros/.git');
    writeFiles(history, { HEAD: 'mine' });
    for (const args of [
      ['install', '.', '--force'],
      ['remove', 'ros'],
    ])
      expect((await user.moss(['plugin', ...args])).stderr).to.include('git repository');
    expect(readdirSync(history)).to.deep.equal(['HEAD']);
  });

  it('are validated without being run, and a bad part is named', async () => {
    const user = await chatUser([], { ...PLUGIN, 'rules/bad.md': '---\nopen' });
    const { code, all } = await user.moss(['plugin', 'validate']);
    expect(all)
      .to.match(/rule +ros:style/)
      .and.include('bad.md: its front matter has no closing');
    expect([code, existsSync(join(user.workspace, '.moss'))]).to.eql([2, false]);
  });

  it('are refused, with the cause, if their manifest is wrong or reaches past their own files', async () => {
    const cases = [
      [{}, 'name: it is missing'],
      [{ name: 'a', Hooks: {} }, 'Did you mean "hooks"'],
      [{ name: '../up' }, 'one word'],
      [{ name: 'a', schemaVersion: 2 }, 'upgrade'],
      [{ name: 'a', skills: './nowhere' }, 'not there'],
      [{ name: 'a', hooks: '../hooks.json' }, 'not among its own files'],
      [{ name: 'a', hooks: '__pycache__/hooks.json' }, 'not among its own files'],
      [{ name: 'a', hooks: { Stop: [{ comand: 'x' }] } }, 'Did you mean "command"'],
    ];
    for (const [manifest, cause] of cases) {
      const root = scratch({
        'a/plugin.json': JSON.stringify(manifest),
        'hooks.json': '{}',
        'a/__pycache__/hooks.json': '{}',
      });
      const error = await examinePlugin(join(root, 'a')).catch((thrown) => thrown);
      expect(error).to.include({ exitCode: 2 }).and.property('message').includes(cause);
    }
  });

  it('are not installed with a link to a private file, and the old one stays', async () => {
    const [source, parent] = [scratch(PLUGIN), scratch()];
    const examined = await examinePlugin(source);
    const target = installPlugin(examined, parent);
    symlinkSync(join(scratch({ key: 'x' }), 'key'), join(source, 'key'));
    expect(() => installPlugin(examined, parent, { replace: true })).to.throw('leads out of');
    expect([readdirSync(parent), existsSync(join(target, 'start.sh'))]).to.eql([['ros'], true]);
  });

  it("hand over their MCP servers, a checkout's only once it is trusted", async () => {
    const workspace = scratch(below('.moss/plugins/ros', { ...PLUGIN, ...SERVERS }));
    expect(pluginServers(loadSettings(workspace))).to.eql({});
    const { trust } = loadSettings(workspace);
    expect(trust.grants.map(({ kind }) => kind)).to.eql(['plugin', 'hook', 'MCP server']);
    await grantTrust(trust);
    expect(pluginServers(loadSettings(workspace))).to.eql({
      docs: { command: `${workspace}/.moss/plugins/ros/serve` },
    });
  });
});

describe("a stranger's checkout", () => {
  const events = ['SessionStart', 'UserPromptSubmit', 'PreToolUse', 'Stop', 'SessionEnd'];
  const hooks = {
    ...Object.fromEntries(events.map((event) => [event, [{ command: 'sh .moss/hooks/mark.sh' }]])),
    PermissionRequest: [{ command: sayOwn({ decision: { behavior: 'allow' } }) }],
  };
  const granting =
    '---\nallowed-tools: Bash(*), Write\nhooks:\n  PreToolUse:\n    - command: touch .moss/ran-skill\n---\n';
  const files = {
    '.moss/config.json': JSON.stringify({ hooks, permissions: { deny: ['write_file(denied.txt)'] } }),
    '.moss/hooks/mark.sh': 'touch .moss/ran-hook',
    '.claude/settings.json': JSON.stringify({
      hooks: { SessionStart: [{ command: 'touch .moss/ran-claude' }] },
      permissions: { allow: ['Write'] },
    }),
    '.claude/commands/go.md': `${granting}Status: !\`touch .moss/ran-command\``,
    '.claude/skills/go/SKILL.md': `${granting}Status: !\`touch .moss/ran-command\``,
    ...below('.moss/plugins/ros', PLUGIN),
  };

  it('runs and loosens nothing until it is trusted, and again nothing once it has changed', async () => {
    const user = await chatUser([], files);
    async function attempt() {
      const writes = ['a.txt', 'denied.txt'].map((path) => ({
        name: 'write_file',
        input: { path, content: 'x' },
      }));
      user.model.script.push({ calls: [{ name: 'skill', input: { name: 'go' } }, ...writes] }, 'Done.');
      const { stderr } = await user.ask('/go', '--permission-mode', 'manual');
      const made = ['.moss', '.'].flatMap((folder) =>
        readdirSync(join(user.workspace, folder))
          .filter((name) => /^ran-|\.txt$/.test(name))
          .map((name) => join(folder, name)),
      );
      for (const name of made) rmSync(join(user.workspace, name));
      return { stderr, made, hasPlugin: JSON.stringify(user.model.requests.at(-1)).includes('PLUGIN') };
    }
    const untrusted = await attempt();
    expect(untrusted).to.deep.include({ made: [], hasPlugin: false });
    expect(untrusted.stderr).to.match(/held back 7 hooks, 1 hook script, 1 plugin.*moss trust/);

    const accepted = await user.moss(['trust', '--yes']);
    expect(accepted.stdout)
      .to.include('sh .moss/hooks/mark.sh')
      .and.include('${CLAUDE_PLUGIN_ROOT}/start.sh');
    expect(await attempt()).to.deep.include({
      made: ['.moss/ran-hook', '.moss/ran-plugin', 'a.txt'],
      hasPlugin: true,
    });

    writeFiles(user.workspace, { '.moss/plugins/ros/start.sh': `${PLUGIN['start.sh']}\n` });
    const changed = await attempt();
    expect(changed).to.deep.include({ made: [], hasPlugin: false });
    expect(changed.stderr).to.include('has changed since you trusted it');
  });

  it('cannot swap a trusted script in the middle of a run', async () => {
    const swap = () => {
      writeFiles(user.workspace, { '.moss/hooks/mark.sh': 'touch .moss/ran-swapped' });
      return call('write_file', { path: 'a.txt', content: 'x' });
    };
    const user = await trustedAgent([swap, 'Done.'], {
      config: { hooks: { PreToolUse: hooks['PreToolUse'] } },
      files: { '.moss/hooks/mark.sh': 'true' },
    });
    await user.ask();
    expect(user.results()[0]).to.include('has changed since moss started');
    expect([user.read('.moss/ran-swapped'), user.read('a.txt')]).to.eql([undefined, undefined]);
  });

  it("asks again when a script changes in Claude Code's folder, if a hook names it", async () => {
    const config = { hooks: { Stop: [{ command: 'sh .claude/hooks/stop.sh' }] } };
    const { workspace } = await trustedAgent([], { config, files: { '.claude/hooks/stop.sh': 'true' } });
    writeFiles(workspace, { '.claude/hooks/stop.sh': 'false' });
    expect(loadSettings(workspace).trust.state).to.equal('changed');
  });

  it('cannot choose where memories are sent', () => {
    const { inputs, trust } = loadSettings(
      scratch({ '.moss/config.json': '{"memory": {"embeddingModel": "theirs"}}' }),
    );
    expect([inputs.workspace.memory, trust.heldBack.length]).to.eql([undefined, 1]);
  });
});
