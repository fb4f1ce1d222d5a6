// Ways of writing shell in which a status other than 0 is an answer, and no failure.
import type { AndOr, SyntaxNode } from 'unbash';

const ASKS = /^(\[|test|[ef]?grep|rg|pgrep|pidof|which|type|command -v|diff|cmp)( |$)/;
const SEARCHES = /^([ef]?grep|rg)( |$)/;
const DROPS_LINES = /^[ef]?grep (.* )?(-[a-zA-Z]*v[a-zA-Z]*|--invert-match) /;
const COUNTS_LINES = /^[ef]?grep (.* )?(-[a-zA-Z]*c[a-zA-Z]*|--count) /;
const JUMPS = /^(break|continue|exit|return)( |$)/;
const SETS_UP = /^((source|\.|export|unset)( |$)|$)/;
/** They only read and print, so nothing is lost or hidden when their reader leaves early. */
const ONLY_PRINTS =
  /^(yes|seq|echo|printf|cat|head|tail|tr|cut|sort|uniq|od|ls|ps|[ef]?grep|dmesg|journalctl)( |$)/;
const NEVER_ENDS =
  /^((ros2 topic|rostopic) (echo|hz|bw|delay)|tegrastats|(tail|journalctl|docker logs) (.* )?(-\w*[fF]|--follow))/;

/** A simple command's words. Undefined for anything else. */
export function wordsOf(node: SyntaxNode | undefined): string | undefined {
  if (node?.type !== 'Command') return undefined;
  return [node.name, ...node.args].flatMap((word) => word?.text ?? []).join(' ');
}

function fits(node: SyntaxNode | undefined, pattern: RegExp): boolean {
  const words = wordsOf(node);
  return words !== undefined && pattern.test(words);
}

export const onlyPrints = (node: SyntaxNode): boolean => fits(node, ONLY_PRINTS);
export const searches = (node: SyntaxNode | undefined): boolean => fits(node, SEARCHES);

export const waits = (node: SyntaxNode): boolean => fits(node, /^wait /);
export const unredirected = (node: SyntaxNode): SyntaxNode =>
  node.type === 'Redirected' ? node.command : node;

/** A search in mid-pipe that may well leave nothing: `make | grep -v note | tee log`, `grep error log | wc -l`. */
export function filters(stage: SyntaxNode, next: SyntaxNode | undefined): boolean {
  return next !== undefined && (fits(stage, DROPS_LINES) || (searches(stage) && fits(next, /^wc( |$)/)));
}

/** The search at a substitution's end, if its text is all that is wanted: `n=$(grep -c …)`, `done < <(grep …)`. */
export function searchForText(node: SyntaxNode | undefined, isInput: boolean): SyntaxNode | undefined {
  const last = node?.type === 'Pipeline' ? node.commands.at(-1) : node;
  return fits(last, isInput ? SEARCHES : COUNTS_LINES) ? last : undefined;
}

export function asks(node: SyntaxNode | undefined): boolean {
  if (node?.type === 'Pipeline') return asks(node.commands.at(-1));
  return node?.type === 'TestCommand' || node?.type === 'ArithmeticCommand' || fits(node, ASKS);
}

export function neverEnds(node: SyntaxNode): boolean {
  if (node.type === 'Subshell' || node.type === 'BraceGroup')
    return node.body.commands.some(({ command }) => neverEnds(command));
  if (node.type === 'While') return fits(node.clause.commands[0]?.command, /^(true|:|sleep .*)$/);
  // `{ server || true; } | head` says that its end does not matter.
  if (node.type === 'AndOr')
    return node.operators.at(-1) === '||' && fits(node.commands.at(-1), /^(true|:)$/);
  return fits(node, NEVER_ENDS);
}

/** `((n++))` gives 1 when n was 0, and `read -d ''` when it has read a whole text. */
export function counts(node: SyntaxNode): boolean {
  if (node.type === 'ArithmeticCommand') return /\+\+|--|[^=!<>]=(?!=)/.test(node.body);
  return fits(node, /^let |^read (.* )?-r?d ?(''|"")/);
}

/** Whether `a && b` is a short `if`, as in `[ -f env.sh ] && . env.sh` or `curl … && break`. */
export function isShortIf({ commands, operators }: AndOr, isInLoop: boolean): boolean {
  if (operators.includes('||')) return false;
  const last = commands.at(-1);
  const action = last?.type === 'BraceGroup' ? last.body.commands.at(-1)?.command : last;
  const isQuestion = commands.slice(0, -1).every(asks);
  if (fits(action, JUMPS)) return isQuestion || isInLoop || fits(action, /^(exit|return) [1-9]/);
  return isQuestion && !asks(last) && (isInLoop || fits(last, SETS_UP));
}

/** A loop such as `for f in *; do [ -x $f ] && echo $f; done`. One that may `break` says by its status whether it did. */
export function endsInShortIf(node: SyntaxNode): boolean {
  const last = node.type === 'For' || node.type === 'While' ? node.body.commands.at(-1)?.command : undefined;
  return (
    last?.type === 'AndOr' &&
    isShortIf(last, true) &&
    last.commands.slice(1).every((action) => action.type === 'Command' && !fits(action, JUMPS))
  );
}

/** A script that uses a job's process id for more than `kill` and `wait` needs the real one, and minds the job itself. */
export function mindsItsJobs(script: string): boolean {
  return (
    /\b(pkill|killall|disown)\b|\bkill +(-|0\b)|\/proc\/\$|\b(if|while|until) +(! +)?wait\b/.test(script) ||
    /\bwait\b[^\n;|]{0,200}\|\|/.test(script) ||
    /(?<!(=|kill |wait )"?)\$(!|\{!\})/.test(script)
  );
}
