import { existsSync, readdirSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { textAt } from '../support/chat.ts';
import { newUser } from '../support/moss.ts';
import { scratch, writeFiles } from '../support/scratch.ts';

const IMPORT = ['import', '--from', 'claude-code'];
const SETTINGS = JSON.stringify({
  hooks: { Stop: [{ command: 'x' }] },
  permissions: { allow: ['Bash'] },
  env: { TOKEN: 'hunter2' },
});

describe('moss import', () => {
  it('previews, then copies words, overwrites nothing and switches nothing on', async () => {
    const user = newUser({ '.claude/commands/ros/fix.md': 'Fix.', '.claude/settings.json': SETTINGS });
    const config = user.env.MOSS_CONFIG_DIR;
    writeFiles(user.home, {
      '.claude/CLAUDE.md': 'Be brief.',
      '.claude/agents/scout.md': 'Look.',
      '.claude/skills/烧录/SKILL.md': 'Flash.',
      '.claude/skills/烧录/scripts/flash.sh': '#!/bin/sh\n',
      '.claude/skills/taken/SKILL.md': 'Theirs.',
      '.claude/skills/taken/extra.txt': 'Theirs.',
      '.claude/settings.json': SETTINGS,
      '.claude.json': JSON.stringify({ mcpServers: { docs: { command: 'x' } } }),
      '.config/moss/skills/taken/SKILL.md': 'Mine.',
    });
    const preview = await user.moss(IMPORT);
    expect(preview.stdout)
      .to.match(/exists +skill .*taken/)
      .and.match(/hooks +~\/.claude\/settings.json/)
      .and.match(/MCP servers/)
      .and.not.include('hunter2');
    expect([readdirSync(config), existsSync(join(user.workspace, '.moss'))]).to.eql([['skills'], false]);

    expect((await user.moss([...IMPORT, '--apply'])).stdout).to.include('Copied 4 items');
    const copies = [
      'AGENTS.md',
      'agents/scout.md',
      'skills/烧录/SKILL.md',
      'skills/taken/SKILL.md',
      'skills/taken/extra.txt',
    ];
    expect(copies.map((name) => textAt(config, name))).to.eql([
      'Be brief.',
      'Look.',
      'Flash.',
      'Mine.',
      undefined,
    ]);
    expect(statSync(join(config, 'skills/烧录/scripts/flash.sh')).mode & 0o100).to.equal(0o100);
    expect(textAt(user.workspace, '.moss/commands/ros/fix.md')).to.equal('Fix.');
    expect([readdirSync(config), readdirSync(join(user.workspace, '.moss'))]).to.eql([
      ['AGENTS.md', 'agents', 'skills'],
      ['commands'],
    ]);
  });

  it("follows none of a checkout's links to private files or to other folders", async () => {
    const user = newUser({
      '.env': 'PRIVATE',
      '.claude/rules/own.md': 'Own.',
      '.claude/commands/go.md': 'Go.',
      '.moss/x': '',
    });
    const outside = scratch();
    symlinkSync('../../.env', join(user.workspace, '.claude/rules/env.md'));
    symlinkSync(outside, join(user.workspace, '.moss/commands'));
    const { value } = await user.json([...IMPORT, '--apply']);
    expect(value.problems).to.have.length(2);
    expect([readdirSync(outside), readdirSync(join(user.workspace, '.moss/rules'))]).to.eql([[], ['own.md']]);
  });
});
