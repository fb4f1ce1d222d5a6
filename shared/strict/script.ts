// The rule for every command whose status decides something: it fails when any part of it fails.
//
// `set -eo pipefail` is not enough. It misses `a && b` and `! a` in mid-script, background jobs, substitutions, and a
// dead stage of a pipe that lives on. It fails `yes | head`, breaks sourced scripts, and dash has no pipefail.
// So checks are put into the text, which keeps its lines, and what it sources or starts is left as it is.
import { forEachChild, parse } from 'unbash';
import type { AndOr, Pipeline, Script, Statement, SyntaxNode } from 'unbash';
import {
  asks,
  counts,
  endsInShortIf,
  filters,
  isShortIf,
  mindsItsJobs,
  neverEnds,
  onlyPrints,
  searches,
  searchForText,
  unredirected,
  waits,
  wordsOf,
} from './idioms.ts';
import { definitionsFor } from './runtime.ts';

/**
 * - `task` runs to its end: a build, an acceptance. In `make | head`, make is left to finish.
 * - `stream` may print for ever: a workload, a probe. `| head` ends it.
 * - `service` is a stream that may leave a daemon behind.
 * - `hook` answers with its status, so its lines are its own business. Only a pipe may not hide that answer.
 */
export type Role = 'task' | 'stream' | 'service' | 'hook';

interface Place {
  /**
   * What happens when a line fails: moss is told, the subshell or function around it ends, or, in a condition,
   * nothing.
   */
  onFailure: 'tell' | 'exit' | 'return' | 'ignore';
  isInLoop: boolean;
  /** In a block whose status is asked for, as in `{ a; b; } || exit 1`: the variable that remembers a failed line. */
  notedIn?: string;
  /** Inside `$(…)` in an argument, where grep's "no match" is an empty word. */
  isArgument?: boolean;
  /** The script acts on a search's result, so a writer that crashed would pass for "not found". */
  trustsSearch?: boolean;
  /** Inside a stage whose failure is told, so that a dead writer in a pipe of its own is told too. */
  isInToldStage?: boolean;
}

/** For each name that is run, whether every failure of it would be told. */
type Calls = Map<string, boolean>;

/** These end with a line that has a check of its own. */
const BLOCKS = new Set(['If', 'For', 'ArithmeticFor', 'While', 'Select', 'Case', 'BraceGroup', 'Function']);
const PIPEFAIL = '(set -o pipefail) 2>/dev/null && set -o pipefail; ';

const asCondition = (place: Place): Place => ({
  ...place,
  onFailure: 'ignore',
  isInToldStage: false,
  notedIn: undefined,
});

class Rewriter {
  readonly #source: string;
  readonly #role: Role;
  readonly #insertions: { at: number; text: string }[] = [];
  /** Two descriptors that the script does not use: for a pipe's output, and for the statuses of its stages. */
  readonly #spare: string[];
  readonly #knownCalls: Calls;
  /** Searches whose "no match" is only an empty text. */
  readonly #mayFindNothing = new Set<SyntaxNode | undefined>();
  /** Searches whose "no match" is an answer, and the line to tell of if they could not look at all. */
  readonly #mustLook = new Map<SyntaxNode, number>();
  readonly calls: Calls = new Map();
  #areLinesChecked: boolean;
  hasJobs = false;

  constructor(source: string, role: Role, knownCalls: Calls = new Map()) {
    this.#knownCalls = knownCalls;
    this.#source = source;
    this.#role = role;
    this.#areLinesChecked = role !== 'hook';
    const isFree = (fd: string): boolean => !new RegExp(`\\b${fd}[<>]|[<>]&${fd}`).test(source);
    this.#spare = ['5', '6', '4', '8', '3', '9'].filter(isFree);
  }

  get text(): string {
    const sorted = this.#insertions.toSorted((a, b) => a.at - b.at);
    const pieces = sorted.map(
      ({ at, text }, index) => this.#source.slice(sorted[index - 1]?.at ?? 0, at) + text,
    );
    return pieces.join('') + this.#source.slice(sorted.at(-1)?.at ?? 0);
  }

  visit(node: SyntaxNode, place: Place): void {
    if (this.#mayFindNothing.delete(node)) {
      this.#insert(node.pos, '{ ');
      this.visit(node, place);
      return this.#insert(node.end, ' || moss_none $?; }');
    }
    const searchLine = this.#mustLook.get(node);
    if (this.#mustLook.delete(node)) {
      this.#insert(node.pos, '{ ');
      this.visit(node, place);
      return this.#insert(node.end, ` || moss_search $? ${searchLine}; }`);
    }
    const visitChildren = (inner: Place): void => forEachChild(node, (child) => this.visit(child, inner));
    switch (node.type) {
      case 'Statement':
        return node.background ? this.#job(node, place) : this.#line(node, place);
      case 'AndOr':
        return this.#list(node, place);
      case 'Pipeline':
        return this.#pipe(node, place);
      case 'If':
      case 'Elif':
        return forEachChild(node, (child) =>
          this.visit(child, child === node.clause ? { ...asCondition(place), trustsSearch: true } : place),
        );
      case 'BraceGroup':
        return place.trustsSearch && place.onFailure === 'ignore' && !place.notedIn && this.#areLinesChecked
          ? this.#condition(node, place)
          : visitChildren(place);
      case 'While':
        this.visit(node.clause, { onFailure: 'ignore', isInLoop: true });
        return this.visit(node.body, { ...place, isInLoop: true });
      case 'For':
      case 'ArithmeticFor':
        return visitChildren({ ...place, isInLoop: true });
      case 'Function':
        return this.#apart(node.body, { onFailure: this.#insideFunction(node.name.value), isInLoop: false });
      case 'Subshell':
        return this.#apart(node.body, place.onFailure === 'tell' ? place : { ...place, onFailure: 'exit' });
      case 'Command': {
        const name = node.name?.value ?? '';
        this.calls.set(
          name,
          (this.calls.get(name) ?? true) && this.#told(node, place) > 0 && !place.isArgument,
        );
        // A bare assignment has the status of its substitution. Any other command drops it.
        const isExcused = place.onFailure === 'ignore' && (place.isInLoop || !asks(node));
        if (!node.name || isExcused) return visitChildren(place);
        return visitChildren({ ...place, onFailure: 'tell', isArgument: true });
      }
      case 'CommandExpansion':
      case 'ProcessSubstitution':
        // Escapes between backticks are undone before the parse, which moves every position.
        // And bash knows `$(<file)` only when it stands alone.
        if (node.script && node.script.source === undefined && !/^(\$\(|`)\s*</.test(node.text))
          this.#substitution(node.script, node.type === 'ProcessSubstitution', place);
        return;
      default:
        visitChildren(place);
    }
  }

  #substitution(script: Script, isInput: boolean, place: Place): void {
    if (this.#told(script, place) > 0 && !place.isArgument)
      this.#mayFindNothing.add(searchForText(script.commands.at(-1)?.command, isInput));
    this.#apart(
      script,
      place.notedIn && place.onFailure === 'ignore' ? { ...place, onFailure: 'exit' } : place,
    );
  }

  /** Its status is an answer. A block's would be that of its last line alone, so its other lines are noted. */
  #condition(node: SyntaxNode, place: Place): void {
    if (!this.#areLinesChecked || !BLOCKS.has(unredirected(node).type)) return this.visit(node, place);
    const notedIn = `moss_failed_${node.pos}`;
    this.#insert(node.pos, `{ ${notedIn}=0; `);
    this.visit(node, { ...place, notedIn });
    this.#insert(node.end, ` && (exit $${notedIn}); }`);
  }

  /** A `set +e` in there does not reach the lines that follow. */
  #apart(node: SyntaxNode, place: Place): void {
    const wereChecked = this.#areLinesChecked;
    this.visit(node, place);
    this.#areLinesChecked = wereChecked;
  }

  #insideFunction(name: string): Place['onFailure'] {
    if (this.#knownCalls.get(name)) return 'tell';
    // A trap's handler tidies up, and has to get to its end.
    const isHandler = this.#source.split('\n').some((line) => /\btrap /.test(line) && line.includes(name));
    return isHandler && !this.#knownCalls.has(name) ? 'ignore' : 'return';
  }

  #insert(at: number, text: string): void {
    this.#insertions.push({ at, text });
  }

  #lineOf({ pos }: SyntaxNode): number {
    return this.#source.slice(0, pos).split('\n').length;
  }

  /** The line to tell moss of if this fails, or 0. */
  #told(node: SyntaxNode, { onFailure, isArgument }: Place): number {
    // The stages of a pipe tell for themselves.
    const isAnswer = isArgument && (asks(node) || node.type === 'Pipeline');
    const isTold = this.#areLinesChecked && onFailure === 'tell' && !isAnswer;
    return isTold ? this.#lineOf(node) : 0;
  }

  /** Where finding nothing is good news, a file that is not there must not pass for a clean one. */
  #requireLook(node: SyntaxNode | undefined, place: Place): void {
    if (node && searches(node) && this.#areLinesChecked && place.onFailure === 'tell')
      this.#mustLook.set(node, this.#lineOf(node));
  }

  #check(node: SyntaxNode, place: Place): string {
    if (!this.#areLinesChecked) return '';
    if (place.onFailure === 'ignore') return place.notedIn ? `; moss_note $? ${place.notedIn}` : '';
    if (place.onFailure === 'return') return '; moss_was=$?; [ $moss_was = 0 ] || return $moss_was';
    // The reader of `<(…)` may leave early.
    const pardon = place.isArgument
      ? '; moss_was=$?; [ $moss_was = 141 ] || moss_line $moss_was'
      : '; moss_line $?';
    return `${pardon} ${this.#told(node, place)}`;
  }

  #line({ command }: Statement, place: Place): void {
    const [, sign] =
      /^set (?:.* )?([-+])(?:[a-z]*e[a-z]*|o errexit)(?: |$)/.exec(wordsOf(command) ?? '') ?? [];
    if (sign) this.#areLinesChecked = sign === '-';
    if (place.isArgument) this.#requireLook(command, place);
    this.visit(command, place);
    // A job that the script has stopped ends with 143.
    if (
      waits(command) &&
      this.#areLinesChecked &&
      /\bkill\b/.test(this.#source) &&
      place.onFailure !== 'ignore'
    )
      this.#insert(command.end, ' || moss_none $? 143');
    const inner = command.type === 'AndOr' && place.isArgument ? command.commands[0] : undefined;
    const isAnswer = command.type === 'AndOr' && (isShortIf(command, place.isInLoop) || asks(inner));
    if (!isAnswer && !BLOCKS.has(command.type) && !counts(command))
      this.#insert(command.end, this.#check(command, place));
  }

  #job({ command }: Statement, place: Place): void {
    // `kill $!` means the last stage of a pipe, which a check around it would take the place of.
    const isPipeToKill = command.type === 'Pipeline' && /\bkill\b/.test(this.#source);
    if (!this.#areLinesChecked || isPipeToKill || mindsItsJobs(this.#source)) return;
    this.hasJobs = true;
    this.#insert(command.pos, '{ ');
    this.visit(command, { ...place, onFailure: 'tell' });
    this.#insert(command.end, ` & moss_job ${this.#lineOf(command)}; }`);
  }

  #list(list: AndOr, place: Place): void {
    const isIf = isShortIf(list, place.isInLoop);
    const lastOr = list.operators.lastIndexOf('||');
    for (const [at, member] of list.commands.entries()) {
      const isLast = at === list.operators.length;
      if (at <= lastOr || (isIf && !isLast)) {
        this.#condition(member, { ...asCondition(place), trustsSearch: list.operators[at] === '&&' });
      } else if (isIf && !counts(member)) {
        // In a short `if`, the test may fail, but the command that it guards may not.
        this.#insert(member.pos, '{ ');
        this.visit(member, place);
        this.#insert(member.end, `${this.#check(member, place)}; }`);
      } else this.visit(member, place);
    }
  }

  /** What a stage does about the rest of its input. Nothing: the writers get SIGPIPE, and are forgiven. */
  #leaving(writers: SyntaxNode[]): 'moss_drain' | 'moss_leave' | undefined {
    if (writers.every(onlyPrints)) return undefined;
    const mayCut = this.#role === 'stream' || this.#role === 'service' || writers.some(neverEnds);
    return mayCut ? 'moss_leave' : 'moss_drain';
  }

  #pipe({ commands, prefixes }: Pipeline, outer: Place): void {
    const isNegated = prefixes.some(({ type }) => type === 'Negation');
    const place = isNegated ? { ...asCondition(outer), trustsSearch: true } : outer;
    const [only, second] = commands;
    if (isNegated || outer.isArgument) for (const stage of commands) this.#requireLook(stage, outer);
    if (isNegated && only && !second) return this.#condition(only, place);
    const [output, statuses] = this.#spare;
    const isAnswer = !this.#areLinesChecked && searches(commands.at(-1));
    if (commands.length === 1 || isAnswer || !statuses || this.#source.includes('PIPESTATUS')) {
      for (const command of commands) this.visit(command, commands.length === 1 ? place : asCondition(place));
      return;
    }
    const mustWrite = place.trustsSearch && !place.isInLoop && searches(commands.at(-1));
    for (const [at, stage] of commands.entries()) {
      const isLast = at === commands.length - 1;
      const mustLive = !isLast && (mustWrite || (place.isInToldStage && place.onFailure === 'exit'));
      const line = this.#told(
        stage,
        mustLive ? { ...place, onFailure: 'tell', isArgument: mustWrite } : place,
      );
      const early = !isLast && this.#leaving(commands.slice(0, at + 1)) !== 'moss_drain' ? ' early' : '';
      const leaving = this.#leaving(commands.slice(0, at));
      if (line > 0 && !mustWrite && filters(stage, commands[at + 1])) this.#mayFindNothing.add(stage);
      // Its lines are checked one by one. What is left in its status is the last round's question.
      const endsInQuestion = line > 0 && endsInShortIf(stage) && stage.end < this.#source.trimEnd().length;
      this.#insert(stage.pos, `${at === 0 ? '{ { ' : ''}{ ( `);
      this.#apart(stage, {
        isInLoop: place.isInLoop,
        onFailure: 'exit',
        isInToldStage: line > 0 && !place.isArgument,
      });
      this.#insert(
        stage.end,
        `${endsInQuestion ? '; :' : ''} ) ${isLast ? `>&${output} ` : ''}${output}>&- ${statuses}>&- && :; moss_was=$?; ` +
          `echo $moss_was ${line}${early} >&${statuses}; ${leaving ? `${leaving} $moss_was >&${statuses}; ` : ''}}` +
          (isLast ? `; } ${statuses}>&1 | moss_pipe; } ${output}>&1` : ''),
      );
    }
  }
}

/** The command as a script for bash, dash or busybox sh. Start it `withChannel`, and `watchStrict` it. */
export function strictScript(command: string, role: Role): string {
  const script = parse(command);
  // The shell will most likely refuse it too, and say why.
  if (script.errors?.length) return role === 'hook' ? command : `set -e; ${PIPEFAIL}${command}`;
  const [first, ...others] = script.commands;
  // A lone command needs no check after it. The shell can then become that program, so moss sees which signal ends it.
  const whole = first && others.length === 0 && !first.background ? first.command : script;
  function rewrite(knownCalls?: Calls): Rewriter {
    const rewriter = new Rewriter(command, role, knownCalls);
    rewriter.visit(whole, { onFailure: 'tell', isInLoop: false });
    return rewriter;
  }
  // A function is defined before it is called, so a first pass finds how it is called.
  const { text, hasJobs } = rewrite(rewrite().calls);
  // Jobs that are still at work when the text ends: a task waits for them, and a service gives them time to crash.
  const wait = role === 'task' && script.commands.at(-1)?.background ? '\nwait' : '';
  const lingers = role === 'service' && hasJobs ? '\nmoss_line $? 0; command -p sleep 1' : '';
  return definitionsFor(text) + (command.includes('PIPESTATUS') ? PIPEFAIL : '') + text + wait + lingers;
}
