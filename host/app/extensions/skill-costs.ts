import { loadExtensions } from '../../extensions/load.ts';
import { skillCosts, type SkillCost } from '../../extensions/skills.ts';
import { decide } from '../../policy/decide.ts';
import type { ChatSession } from '../chat/session.ts';

/** The dearest first. A model that may load no skill is told of none. */
export async function costOfSkills({ settings, policy }: ChatSession): Promise<SkillCost[]> {
  const isOffered = decide(policy, 'skill', []).action !== 'deny';
  return skillCosts((await loadExtensions(settings)).skills)
    .map((cost) => (isOffered ? cost : { ...cost, listed: 0 }))
    .toSorted((a, b) => b.listed - a.listed || b.loaded - a.loaded);
}
