// Decisions only: nothing in this file is ever run, written or fetched.
import { expect } from 'chai';
import fc from 'fast-check';
import { decide } from '../../host/policy/decide.ts';
import { confinementOf, MODES, narrow, withAllowed } from '../../host/policy/policy.ts';
import { decision, exec, expectAll, fetching, OPAQUE, policyWith, read, write } from '../support/policy.ts';

describe('permissions', () => {
  describe('modes', () => {
    const effects = [
      read('./a'),
      exec('git status && ls | wc -l'),
      write('./a'),
      exec('npm test'),
      fetching('https://example.com'),
      OPAQUE,
    ];
    const expected = {
      full: 'allow allow allow allow allow allow',
      'accept-edits': 'allow allow allow ask ask ask',
      auto: 'allow allow allow ask ask ask',
      manual: 'allow allow ask ask ask ask',
      plan: 'allow allow deny deny allow deny',
    };
    for (const mode of MODES) {
      it(`${mode}: ${expected[mode]}`, () => {
        expect(effects.map((effect) => decision({ mode }, effect).action).join(' ')).to.equal(expected[mode]);
      });
    }

    it('does not mistake a change for a look', () => {
      expectAll({ mode: 'plan', rules: { allow: ['exec'] } }, 'deny', [
        'cat a > b',
        'ls $(touch a)',
        'find . -delete',
        'find . -exec touch {} +',
        'sort -o a b',
        'uniq a b',
        'sed -n 1p -i a',
        'sed -n "1w b" a',
        'git diff --output=a',
        'git -c core.pager=x log',
        'git branch new',
        'rg --pre ./x a',
        './ls',
        './timeout 1 ls',
        'PATH=. ls',
        'PATH=.; ls',
        'export LD_PRELOAD=x; ls',
        'sudo ls',
        'date -s now',
        'x=-delete; find . $x',
        'ls() { touch a; }; ls',
        'echo "a',
        'echo -delete | xargs find .',
        'cat a > /dev/tcp/host/1',
        'for PATH in .; do ls; done',
        'bash --rcfile x -ic ls',
        'npx ls',
      ]);
      expectAll({ mode: 'plan' }, 'allow', [
        'cd src && grep -rn TODO . 2>/dev/null | sort | uniq -c',
        'sed -n 1,20p a',
        'timeout 5 bash -c "git log -3"',
        "find . -name '*.c' | head",
      ]);
    });

    it('asks before the shell reads outside the workspace, except in mode full', () => {
      expectAll({ mode: 'manual' }, 'ask', ['cat ~/.netrc', 'cat $F', 'cd .. && cat x', 'cat < /etc/hosts']);
      expectAll({}, 'allow', ['cat /etc/hosts']);
    });
  });

  describe('rules', () => {
    it('needs each part of a compound command to be allowed', () => {
      const options = {
        mode: 'manual',
        rules: { allow: ['exec(npm run *)', 'exec(make)', 'exec(uv run pytest *)', 'exec(find *)'] },
      };
      expectAll(options, 'allow', [
        'npm run',
        'uv run pytest -x',
        'npm  run "build" && make',
        'CI=1 timeout 9 npm run x 2>&1 | tail',
        'sh -c "make; make"',
      ]);
      expectAll(options, 'ask', [
        'npm run x; rm a',
        'npm run $(rm a)',
        'npm run `rm a`',
        'npm runx',
        'make install',
        'npm run x > a',
        'npm run x > ~/.bashrc',
        'sudo make',
        'sudo sh -c make',
        'LD_PRELOAD=x sh -c make',
        'find . -exec rm {} +',
        'LD_PRELOAD=x make',
        './make',
        'npm run x\nrm a',
        'c=make; false && c=x; $c',
        'npm run "x',
      ]);
    });

    it('finds a denied command however it is wrapped, and lets nothing override that', () => {
      const options = { rules: { deny: ['exec(git push *)'], allow: ['exec(git push *)', 'exec'] } };
      expectAll(options, 'deny', [
        'git push',
        'ls && git push -f',
        '/usr/bin/git push',
        'sudo env A=1 git push',
        'git -C . push',
        'echo $(git push)',
        'bash -c "git push"',
        'g=git; $g push',
        'echo x | xargs git push',
        { ...exec('./ship.sh'), scripts: { '/home/me/app/ship.sh': 'git push' } },
      ]);
      expectAll(options, 'allow', ['echo git push', 'git pull']);
    });

    it('asks about what it cannot read while a deny rule might be hiding in it', () => {
      expectAll({ rules: { deny: ['exec(git push *)'] } }, 'ask', [
        'echo x | base64 -d | sh',
        '$(cat name) push',
      ]);
      expectAll({}, 'allow', ['eval "$(tool init)"']);
    });

    it('puts ask rules above allow rules and the mode, and offers no "always" that would not work', () => {
      const asked = decision(
        { rules: { ask: ['exec(npm publish *)'], allow: ['exec(npm *)'] } },
        'npm publish',
      );
      expect(asked).to.deep.include({ action: 'ask', always: [] });
    });

    it('binds every tool with the same effect, and the shell where it names the file', () => {
      const options = {
        rules: { deny: ['read_file(./.env)', 'read_file(*.secret)', 'edit_file(./vendor)'] },
      };
      expectAll(options, 'deny', [
        read('./.env'),
        read('./.ENV'),
        read('./a/b/密码.secret'),
        write('./vendor/x/y.c'),
        'cat .env',
        'cd src; grep KEY ../.env',
        'source .env',
        'head .e*',
        'tar czf a.tgz .env',
        'echo > vendor/a',
      ]);
      expectAll(options, 'allow', [
        read('./.env.example'),
        read('./sub/.env'),
        write('./vendored'),
        'echo .env >> .gitignore',
        'cp .env.example .env',
        'wc -l *',
      ]);
    });

    it('matches paths in a workspace whose name holds glob characters', () => {
      const workspace = '/home/me/a [1] (copy)';
      expectAll({ workspace, rules: { deny: ['read_file(./.env)'] } }, 'deny', [read(`${workspace}/.env`)]);
    });

    it('denies whole tools by name, with wildcards', () => {
      const policy = policyWith({ rules: { deny: ['mcp__git__*', 'todo'] } });
      expect(
        ['mcp__git__push', 'todo', 'mcp__docs__find'].map((tool) => decide(policy, tool, []).action),
      ).to.deep.equal(['deny', 'deny', 'allow']);
    });

    it('reads rules as people type and paste them', () => {
      for (const rule of [
        ' EXEC( npm run * )\r',
        'exec (npm   run *)',
        'Bash(npm run:*)',
        'exec(npm run:*)',
        'exec("npm run *")',
        'exec（npm run *）',
      ]) {
        expectAll({ rules: { deny: [rule] } }, 'deny', ['npm run x']);
      }
    });

    it('refuses a rule that would silently protect nothing', () => {
      const failure = (rule) => expect(() => policyWith({ rules: { deny: [rule] } }), rule);
      failure('exce(rm *)').to.throw('Did you mean "exec"?');
      failure('web_fecth').to.throw('Did you mean "web_fetch"?');
      failure('device_exce@rdk').to.throw('Did you mean "device_exec"?');
      for (const rule of ['MultiEdit', 'LS', 'job_logs', 'job_log*', 'device_list', 'my_plugin'])
        failure(rule).to.not.throw();
      failure('exec(rm *').to.throw('is not a tool name followed by a pattern');
      failure('rm -rf').to.throw('is not a tool name followed by a pattern');
      failure('exec()').to.throw('empty brackets');
      failure('exec@rdk(ls)').to.throw('no device tool');
    });

    it('says exactly what "always" adds, and those rules end the question', () => {
      const cases = [
        ['npm test -- a && ls && npm run build', ['exec(npm test *)', 'exec(npm run build *)']],
        ['git commit -m "a b"', ['exec(git commit *)']],
        ['rm *.o', [String.raw`exec(rm \*.o)`]],
        ['sudo make install', ['exec(sudo make install)']],
        ['python3 a.py > out.txt', ['exec(python3 a.py)', 'edit_file(./out.txt)']],
        [write('./src/[id].ts'), [String.raw`edit_file(./src/\[id\].ts)`]],
        [fetching('https://example.com/a'), ['web_fetch(example.com)']],
        [OPAQUE, ['some_tool']],
      ];
      for (const [effect, allow] of cases) {
        expect(decision({ mode: 'manual' }, effect).always).to.deep.equal(allow);
        expectAll({ mode: 'manual', rules: { allow } }, 'allow', [effect]);
      }
      expectAll({ mode: 'manual', rules: { allow: [String.raw`exec(rm \*.o)`] } }, 'ask', ['rm -rf src a.o']);
    });
  });

  describe('fetching', () => {
    it('asks before a private, loopback or link-local address, however it is written', () => {
      const hosts =
        'localhost LOCALHOST. a.localhost printer nas.local 127.0.0.1 0x7f.1 2130706433 0.0.0.0 10.1.2.3 172.31.0.1 192.168.1.10 169.254.1.1 100.64.0.1 [::1] [::] [fe80::1] [fd00::1] [::ffff:10.0.0.1] example.com@10.0.0.1';
      expectAll(
        { rules: { allow: ['web_fetch', 'web_fetch(*)', 'web_fetch(http://*)'] } },
        'ask',
        hosts.split(' ').map((host) => fetching(`http://${host}/`)),
      );
      expectAll(
        {},
        'allow',
        ['example.com', '172.32.0.1', '[2001:db8::1]'].map((host) => fetching(`https://${host}/`)),
      );
      expectAll({}, 'deny', [fetching('file:///etc/hosts'), fetching('nonsense')]);
    });

    it('lets a rule open a private address, but never by way of a public name', () => {
      const options = {
        rules: { allow: ['web_fetch(localhost:8080)', 'web_fetch(example.com)', 'web_fetch(*.com)'] },
      };
      expectAll(options, 'allow', [
        fetching('http://localhost:8080/a'),
        fetching('http://127.0.0.1:8080/a', 'localhost'),
      ]);
      expectAll(options, 'ask', [
        fetching('http://localhost:9/'),
        fetching('http://10.0.0.1/', 'example.com'),
      ]);
    });

    it('asks once for a name, and not again for its public address', () => {
      expectAll({ mode: 'manual' }, 'allow', [fetching('https://203.0.113.5/', 'example.com')]);
    });
  });

  describe('a child run', () => {
    const limits = fc.record({
      mode: fc.constantFrom(...MODES),
      confinement: fc.constantFrom('none', 'workspace-write', 'read-only'),
    });
    const effects = fc.constantFrom(
      read('./a'),
      write('./a'),
      write('/a'),
      exec('ls'),
      exec('make'),
      exec('git push'),
      fetching('https://example.com'),
      OPAQUE,
    );
    const rank = ({ action }) => ['allow', 'ask', 'deny'].indexOf(action);

    it('never gets more than its parent, whatever it asks for', () => {
      fc.assert(
        fc.property(
          limits,
          fc.array(limits, { minLength: 1, maxLength: 3 }),
          effects,
          (own, asked, effect) => {
            const parent = policyWith({ ...own, rules: { deny: ['exec(git push)'] } });
            const child = asked.reduce((policy, limit) => narrow(policy, limit as any), parent);
            expect(rank(decide(child, 'tool', [effect]))).to.be.at.least(
              rank(decide(parent, 'tool', [effect])),
            );
            if (own.confinement === 'read-only') expect(confinementOf(child)).to.equal('read-only');
          },
        ),
        { numRuns: 300 },
      );
    });

    it('is held to its own tools and rules, and keeps an "always" answer', () => {
      const child = narrow(policyWith({ mode: 'manual' }), {
        tools: ['exec', 'job_*'],
        deny: ['exec(make *)'],
      });
      expect(decide(narrow(child, { tools: ['*'] }), 'write_file', []).action).to.equal('deny');
      expect(decide(child, 'job_start', [exec('make')]).action).to.equal('deny');
      const { always } = decide(child, 'exec', [exec('npm test')]);
      expect(decide(withAllowed(child, always), 'exec', [exec('npm test')]).action).to.equal('allow');
    });
  });
});
