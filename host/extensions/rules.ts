// When each rule reaches the model.
import { relative, sep } from 'node:path';
import { matcherFor } from '../../shared/globs.ts';
import { refuse } from '../../shared/error.ts';
import { didYouMean } from '../../shared/spelling.ts';
import { historyOf } from '../conversation/history.ts';
import type { Hooks } from '../conversation/hooks.ts';
import type { Run } from '../ledger/run.ts';
import { findNamed, type Rule } from './plugin.ts';

const MENTION = /(?<![\w@])@rule:([\p{L}\p{N}_:.-]*[\p{L}\p{N}_])/giu;

const stated = ({ name, body }: Rule): string => `# Rule ${name}\n\n${body}`;

export function describeScope({ applies, name }: Rule): string {
  if (Array.isArray(applies)) return applies.join(', ');
  return applies === 'always' ? 'always' : `@rule:${name}`;
}

/** The rules for the system prompt. Others are sent when they start to apply, so the prompt never changes. */
export function standingRules(rules: Rule[]): string[] {
  return rules.filter(({ applies }) => applies === 'always').map(stated);
}

function ruleNamed(rules: Rule[], written: string): Rule {
  // Chinese puts no space after a name.
  const rule =
    findNamed(rules, written) ??
    rules
      .filter(({ name }) => written.toLowerCase().startsWith(name.toLowerCase()))
      .toSorted((a, b) => b.name.length - a.name.length)
      .find(({ name }) => /^\p{Script=Han}/u.test(written.slice(name.length)));
  if (rule) return rule;
  const names = rules.map(({ name }) => name);
  refuse(`There is no rule "${written}".${didYouMean(written, names)}`, 'moss rules');
}

/** The rules that a prompt names. Throws at one that does not exist, since the user counts on it. */
export function mentionedRules(rules: Rule[], prompt: string): string[] {
  // What was piped in is quoted text, as code is.
  const typed = prompt.replaceAll(/<stdin>[^]*|```[^]*?```|`[^`\n]*`/g, '');
  const named = [...typed.matchAll(MENTION)].map(([, name = '']) => ruleNamed(rules, name));
  return [...new Set(named)].filter(({ applies }) => applies !== 'always').map(stated);
}

/** As in .gitignore: a glob without a slash fits at any depth, and a folder covers what is in it. */
export function appliesTo({ applies }: Rule, path: string): boolean {
  if (!Array.isArray(applies)) return false;
  const fits = (written: string): boolean => {
    const glob = written.replace(/^!?(\.?\/)?/, '').replace(/\/$/, '');
    const placed = /\/./.test(written) ? glob : `**/${glob}`;
    return matcherFor([placed, `${placed}/**`], { dot: true })(path);
  };
  const isExclusion = (glob: string): boolean => glob.startsWith('!');
  return applies.some((glob) => !isExclusion(glob) && fits(glob)) && !applies.filter(isExclusion).some(fits);
}

/** States a rule once a call has touched one of its files, and again if a compaction or a rewind took it away. */
export function ruleHooks(rules: Rule[], run: Run, workspace: string): Hooks {
  if (!rules.some(({ applies }) => Array.isArray(applies))) return {};
  const due = new Set<Rule>();
  return {
    reviewCall({ effects }) {
      for (const effect of effects) {
        if (effect.kind !== 'read' && effect.kind !== 'write') continue;
        const path = relative(workspace, effect.path).replaceAll(sep, '/');
        for (const rule of rules) if (appliesTo(rule, path)) due.add(rule);
      }
      return undefined;
    },
    inbox() {
      if (due.size === 0) return [];
      const told = historyOf(run.entries).filter(({ role }) => role === 'user');
      const unheard = [...due].filter((rule) => !told.some(({ text }) => text.includes(stated(rule))));
      due.clear();
      return unheard.map(
        (rule) => `For files that fit ${describeScope(rule)}, also those just changed:\n\n${stated(rule)}`,
      );
    },
  };
}
