import { expect } from 'chai';
import { builtInTools } from '../../host/app/agent/create.ts';
import { decide } from '../../host/policy/decide.ts';
import { createPolicy } from '../../host/policy/policy.ts';
import { TOOLS, toolsIn } from '../../host/policy/tools.ts';

describe('the catalogue of tools', () => {
  it('lets a rule name each tool as Claude Code does', () => {
    for (const { name, claudeName = name } of TOOLS) {
      const policy = createPolicy({ workspace: '/w', rules: { deny: [claudeName] } });
      expect(decide(policy, name, []).action, claudeName).to.equal('deny');
    }
  });

  it('lists each tool that an agent with a board and a search engine has, and no other', async () => {
    const tools = await builtInTools(
      { webSearch: { backend: 'searxng', url: 'http://127.0.0.1:1' } } as any,
      'local',
    );
    // A conversation adds these three itself, from its skills, its memory and its deferred tools.
    const added = ['search_tools', 'skill', 'recall'];
    expect(toolsIn('knowledge')).to.have.members(added);
    expect(TOOLS.map(({ name }) => name)).to.have.members([...tools.map(({ name }) => name), ...added]);
  });
});
