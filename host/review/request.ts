// What `moss review` asks of its reviewers.
import { join } from 'node:path';
import { refuse } from '../../shared/error.ts';
import type { Parent } from '../goal/child/setup.ts';
import { splitFor } from '../goal/reviewer/reviewer.ts';
import { nameSome } from '../goal/seals/describe.ts';
import { fileRestriction } from '../policy/files.ts';
import type { Diff } from './diff.ts';

const MOST_PARTS = 40;

/** Throws where the model may not see all of the diff, or it is too much to ask. */
export function partsOf({ agent }: Pick<Parent, 'agent'>, root: string, diff: Diff): string[] {
  const withheld = diff.files.filter((path) =>
    fileRestriction(agent.policy, 'read_file', 'read', join(root, path)),
  );
  if (withheld.length > 0) {
    refuse(
      `The diff holds ${nameSome(withheld)}, which your rules keep from the model.`,
      'Let git ignore it, or stage the rest and use --staged.',
    );
  }
  const parts = splitFor(agent.model, diff.text);
  if (parts.length <= MOST_PARTS) return parts;
  refuse(
    `The diff would take ${parts.length} reviewers, and the most is ${MOST_PARTS}.`,
    'Let git ignore generated files, or review it in pieces with --staged or --commit.',
  );
}
