// Decisions only: nothing in this file is ever run.
import { expect } from 'chai';
import { decide } from '../../host/policy/decide.ts';
import { createPolicy } from '../../host/policy/policy.ts';
import { gatherScripts, readHostScript } from '../../host/tools/shell/scripts.ts';
import { scratch } from '../support/scratch.ts';

/** Decides on a command in a board folder that holds these files. */
async function onBoard(command, files) {
  const cwd = scratch(files);
  const scripts = await gatherScripts(command, { cwd, home: '/home/me' }, (path) => readHostScript(path));
  const policy = createPolicy({ workspace: '/work/app' });
  return decide(policy, 'device_exec', [{ kind: 'device_exec', device: 'b', command, cwd, scripts }]);
}

describe('the guard of a board', () => {
  it('asks about a script that it could not read to its end', async () => {
    const chain = Array.from({ length: 40 }, (_, at) => [`${at}.sh`, at < 39 ? `sh ${at + 1}.sh` : 'reboot']);
    for (const files of [
      { '0.sh': `${'x\n'.repeat(4000)}reboot` },
      { '0.sh': `${'# padding\n'.repeat(30_000)}reboot` },
      Object.fromEntries(chain),
      {
        '0.sh': chain
          .slice(1)
          .map(([name]) => `sh ${name}`)
          .join('\n'),
        ...Object.fromEntries(chain.slice(1).map(([name]) => [name, 'true'])),
      },
    ]) {
      expect(await onBoard('sh 0.sh', files)).to.include({ action: 'ask', hazard: 'unreadable' });
    }
    expect(await onBoard('./0.sh', { '0.sh': Buffer.alloc(300_000) })).to.include({ action: 'allow' });
  });

  it('reads the recipes that make would run, and no others', async () => {
    const Makefile = `PIN ?= gpioset
OUT := build
.PHONY: all
all: app
app: main.c
\t$(CC) -o $@ $^ $(shell pkg-config --libs x)
clean:
\t-rm -rf $(OUT)/* $(UNSET)
spin: all
\t@$(PIN) 0 \\
\t  17=1
demo: spin
again: ; $(MAKE) demo
`;
    const hazardOf = async (command) =>
      (await onBoard(command, { Makefile, 'sub/Makefile': Makefile })).hazard;
    for (const command of ['make', 'make -j 4 clean all', 'make -n spin', 'make spin PIN=echo'])
      expect(await hazardOf(command), command).to.equal(undefined);
    for (const command of ['make spin', 'make -j4 demo', 'make again', 'make -C sub spin'])
      expect(await hazardOf(command), command).to.equal('motion');
  });
});
