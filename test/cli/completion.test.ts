import { execFile } from 'node:child_process';
import { delimiter } from 'node:path';
import { promisify } from 'node:util';
import { expect } from 'chai';
import { Command, Option } from 'commander';
import { complete } from '../../host/cli/help/completion.ts';
import { Run } from '../../host/ledger/run.ts';
import { shellWord } from '../../shared/text.ts';
import { withSettings } from '../support/in-process-model.ts';
import { MOSS, newUser } from '../support/moss.ts';
import { needs } from '../support/programs.ts';
import { scratch } from '../support/scratch.ts';

/** Each loads the script and completes `moss config un`. zsh's own list maker works only inside its editor. */
const SHELLS = {
  bash: 'eval "$(moss completion bash)"; COMP_WORDS=(moss config un); COMP_CWORD=2; _moss; echo "${COMPREPLY[@]}"',
  zsh: 'compdef() { :; }; _describe() { print -l ${(P)2}; }; eval "$(moss completion zsh)"; words=(moss config un); CURRENT=3; _moss',
  fish: 'moss completion fish | source; complete -C "moss config un"',
};

describe('shell completion', () => {
  for (const [shell, script] of Object.entries(SHELLS)) {
    it(`works in ${shell}`, async function () {
      needs(this, shell);
      const bin = scratch({
        moss: `#!/bin/sh\nexec ${shellWord(process.execPath)} ${shellWord(MOSS)} "$@"\n`,
      });
      const { env, workspace } = newUser();
      const { stdout } = await promisify(execFile)(shell, ['-c', script], {
        cwd: workspace,
        env: { ...env, PATH: bin + delimiter + env.PATH },
      });
      expect(stdout).to.match(/^unset([:\t]Remove one value.*)?\n$/);
    });
  }

  it('offers modes, the runs that a command can take, and settings with their values', async () => {
    const user = newUser();
    const [chat, goal] = (['chat', 'task'] as const).map((kind) => {
      const run = Run.start(user.workspace, { kind, goal: `the\n${kind}` });
      run.close();
      return `${run.id}\tthe ${kind}`;
    });
    const offered = async (line) =>
      (await user.moss(['completion', '--words', '--', ...line.split(' ')])).stdout.trimEnd().split('\n');
    expect(await offered('--permission-mode p')).to.deep.equal(['plan']);
    expect(await offered('resume ')).to.have.members([chat, goal]);
    expect(await offered('--resume ')).to.deep.equal([chat]);
    expect(await offered('task status ')).to.deep.equal([goal]);
    expect(await offered('config set api')).to.deep.equal(['apiKeyEnv']);
    expect(await offered('config set permissions.mode f')).to.deep.equal(['full']);
  });

  it('offers flags, their values, devices and profiles, but nothing that a shell would run', async () => {
    const program = new Command('moss')
      .option('-m, --model <name>')
      .addOption(new Option('--format <f>').choices(['json', 'text']));
    program.command('device').command('exec').argument('<id>').option('--device <id>');
    await withSettings({ profiles: { 工作: {}, '$(true)': {} } }, {}, () => {
      const offered = (...words) => complete(program, words).map(({ word }) => word);
      expect(offered('d')).to.deep.equal(['device']);
      expect(offered('--f')).to.deep.equal(['--format']);
      expect(offered('--format', '=', 'j')).to.deep.equal(['json']);
      expect(offered('-m', '')).to.deep.equal(['工作']);
      expect(offered('device', 'exec', '')).to.deep.equal(['local']);
      expect(offered('device', 'exec', 'local', '--', '-')).to.deep.equal([]);
    });
  });
});
