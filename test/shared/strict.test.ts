import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect } from 'chai';
import { watchStrict, withChannel } from '../../shared/strict/runtime.ts';
import { strictScript, type Role } from '../../shared/strict/script.ts';
import { kill } from '../support/processes.ts';
import { needs } from '../support/programs.ts';
import { scratch } from '../support/scratch.ts';

const SETUP = 'false\n[ -n "$UNSET" ] && echo x\nfalse | true\nactivate() { false; READY=yes; }\n';
const ENDLESS = `node -e 'setInterval(() => process.stdout.write("x\\n"), 1)'`;

/** The command, its status, the line that is named, and its role. */
const FAILING: [string, number, number?, Role?][] = [
  ['true\n(exit 3)\ntrue', 3, 2],
  ['false; true', 1, 1],
  ['(echo q; exit 139) | tee log', 139, 1, 'stream'],
  ['echo a |\n  sh -c "exit 4" |\n  cat', 4, 2],
  ['set -e\nsh -c "exit 4" | cat\ntrue', 4, 2],
  ['false && true\ntrue', 1, 1],
  ['test -f absent && grep -q ok absent\ntrue', 1, 1],
  ['! true\ntrue', 1, 1],
  ['for f in 1 0; do sh -c "exit $f" && echo ok; done', 1, 1],
  ['for f in 1 0; do [ -n $f ] && sh -c "exit $f"; done', 1, 1],
  ['if true; then\nfalse\ntrue\nfi', 1, 2],
  ['f() { false; true; }\nf\ntrue', 1, 1],
  ['f() { false; true; }\nf || exit 9', 9],
  ['f() { false | sleep 60; }\nf', 1, 1, 'stream'],
  ['(false | sleep 60) | cat', 1, 1, 'stream'],
  ['(set +e; false; true)\nfalse\ntrue', 1, 2],
  ['sh -c "exit 5" | sleep 60', 5, 1, 'stream'],
  ['sh -c "exit 6" &\nsleep 60', 6, 1, 'stream'],
  ['false & job=$!\ntrap "kill $job" EXIT\nsleep 60', 1, 1, 'stream'],
  ['false & true & wait', 1, 1],
  ['sh -c "sleep 0.1; exit 2" &', 2, 1],
  ['sh -c "exit 2" &', 2, 1, 'service'],
  ['echo "$(false)"', 1, 1],
  ['export A=`false`; true', 1, 1],
  ['test -z "$(sh -c "exit 2")" || exit 9', 2, 1],
  ['sh -c "seq 100000; exit 2" | head -1', 2, 1],
  ['sh -c "echo a; echo b; exit 1" | head -1', 1, 1, 'stream'],
  ['! sh -c "exit 2" | grep -q error', 2, 1],
  ['if sh -c "echo error; exit 2" | grep -q error; then exit 9; fi', 2, 1],
  ['false | cat || exit 9', 9],
  ['{ false; true; } || exit 9', 9],
  ['if ! { false; true; }; then exit 9; fi', 9],
  ['if { false; true; }; then :; else exit 9; fi', 9],
  ['if true && { false; true; } >log; then :; else exit 9; fi', 9],
  ['test -z "$(grep error absent)"', 2, 1],
  ['true\nif [ "$(grep error absent | wc -l)" != 0 ]; then exit 9; fi', 2, 2],
  ['! grep -q error absent', 2, 1],
  ['{ false\ntrue; } >log 2>&1 || { cat log; exit 9; }', 9],
  ['for n in 1 0; do sh -c "exit $n"; done || exit 9', 9],
  ['if true; then a=$(false; true); true; fi || exit 9', 9],
  ['{ { false; true; } || false; true; } || exit 9', 9],
  ['sh -c "exit 3" | grep -v note | cat', 3, 1],
  ['echo a | grep b | cat', 1, 1],
  ['n=$(grep -c a absent)\ntrue', 2, 1],
  ['for n in 1 0; do [ -n $n ] && sh -c "exit $n"; done | cat\ntrue', 1, 1],
  ['echo a | while read l; do [ $l = ready ] && break; done\ntrue', 1, 1],
  ['sh -c "exit 3" & job=$!\nwait $job\nkill $job', 3],
  ['set +e\nfalse | cat\nexit $?', 1],
  ['cat <<END | sh -c "exit 3" # note\ntext\nEND\ntrue', 3, 1],
  ['false\nsh -c "exit 2" | tee log', 2, undefined, 'hook'],
];

/** The command, what it prints, and its role. */
const HEALTHY: [string, string, Role?][] = [
  ['. ./setup.sh\nactivate\necho $READY', 'yes'],
  ['yes | head -1', 'y'],
  ['seq 1000000 | grep -q 5; echo found', 'found'],
  ['sh -c "seq 100000; touch whole" | head -1; ls whole', '1\nwhole'],
  ['while true; do echo a; done | head -1', 'a'],
  [`${ENDLESS} 2>/dev/null | head -1`, 'x', 'stream'],
  ['false || true\nfalse | cat || echo handled', 'handled'],
  ['if false; then :; elif false | cat; then :; else echo no; fi', 'no'],
  ['[ -f absent ] && . ./absent\n[ -f absent ] && exit 1\necho on', 'on'],
  ['for n in 1 2 3; do [ $n = 2 ] && echo two; sh -c "exit $((3 - n))" && break; done', 'two'],
  ['test "$(grep -c absent setup.sh)" = 0; test $(grep absent setup.sh | wc -l) = 0', ''],
  ['! grep -q error setup.sh; test -z "$(grep error absent || true)"', ''],
  ['if grep -qs a absent; then :; elif { true; true; }; then echo on; fi', 'on'],
  ['! grep error <<END\nfine\nEND\necho on', 'on'],
  ['a=$(false) || a=default; echo $a', 'default'],
  ['! echo fine | grep -q error\necho on', 'on'],
  ['tidy() { false; echo tidied; }\ntrap tidy EXIT\ntrue', 'tidied'],
  ['a=$(cat <<END\ntext\nEND\n)\necho "$a" "$(cat <<END | cat\nmore\nEND\n)"', 'text more'],
  ['[ -z "$BASH" ] || test -n "$(<setup.sh)"', ''],
  ['set +e\nfalse\necho $?', '1'],
  ['{ false; a=$?; echo $(false) on; } || true; echo $a', 'on\n1'],
  ['{ cd /; a=kept; } || exit 9; echo $a $PWD', 'kept /'],
  ['for n in 1 0; do sh -c "exit $n" && break; done || exit 9', ''],
  ['{ cat <<END\ntext\nEND\n} || exit 9', 'text'],
  ['echo note | grep -v note | tee log', ''],
  ['! { false; }\necho on', 'on'],
  ['a=$(echo a | grep -c b); b=$(grep absent setup.sh | wc -l); echo $a $b', '0 0'],
  ['for f in setup.sh absent; do [ -f $f ] && echo $f; done | sort', 'setup.sh'],
  ['ls | while read f; do [ -d $f ] && echo $f; done\necho on', 'on'],
  ['sleep 60 & job=$!\nsleep 0.1; kill $job; wait $job 2>/dev/null', ''],
  [`[ -z "$BASH" ] && exit\nread -r -d '' a <<END\ntext\nEND\ntest $a = text`, ''],
  ['sleep 60 & job=$!\nsleep 0.1; kill $job; wait; echo stopped', 'stopped'],
  ['sleep 60 &\necho done', 'done'],
  ['exec 5>five\necho a | cat >&5\ncat five', 'a'],
  ['case a in a) echo "$(echo b | cat)";; esac # note', 'b'],
  ['cat <<END\n$(echo a | cat)\nEND\necho `echo \\`echo b\\``', 'a\nb'],
  ['echo a | grep -q b\necho $?', '1', 'hook'],
];

for (const [program, ...args] of [['bash', '--norc'], ['dash'], ['busybox', 'sh']]) {
  describe(`a command whose status decides something, in ${program}`, () => {
    before(function () {
      needs(this, program);
    });

    async function run(command: string, role: Role = 'task') {
      const child = spawn(program, [...args, '-c', strictScript(command, role)], {
        cwd: scratch({ 'setup.sh': SETUP }),
        detached: true,
        stdio: withChannel(['ignore', 'pipe', 'ignore']),
      });
      const printed = child.stdout!.toArray();
      const exited = once(child, 'exit').then(([exitCode]) => ({ exitCode, failedLine: undefined }));
      const end = await watchStrict(child, command, exited).ended;
      kill(-child.pid!);
      return { ...end, output: (await printed).join('').trim() };
    }

    it('fails when any part of it fails, and names the line', () =>
      Promise.all(
        FAILING.map(async ([command, status, line, role]) => {
          const { exitCode, failedLine } = await run(command, role);
          expect(exitCode, command).to.equal(status);
          if (line) expect(failedLine, command).to.contain(`Line ${line} failed`);
        }),
      ));

    it('passes where a status is an answer, is handled, or belongs to a sourced script', () =>
      Promise.all(
        HEALTHY.map(async ([command, output, role]) => {
          expect(await run(command, role), command).to.include({ exitCode: 0, output });
        }),
      ));
  });
}
