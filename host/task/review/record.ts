// Reviews are kept with the user's settings, where no tool of a model may write and no checkout can supply one.
import { join } from 'node:path';
import * as z from 'zod';
import { plural } from '../../../shared/text.ts';
import { configDir } from '../../config/folder.ts';
import { readJsonFile, writeJsonFile } from '../../config/json-file.ts';
import { signatureOf, storedUserKey, userKey } from '../../config/user-key.ts';
import { readChange, type Change, type Scope } from './diff.ts';
import { Repository } from './repository.ts';

const FORMAT = { version: 1 };

export const SEVERITIES = ['critical', 'important', 'suggestion'] as const;

export const findingSchema = z.object({
  severity: z.enum(SEVERITIES),
  file: z.string().optional(),
  line: z.int().optional(),
  message: z.string().min(1).describe('What is wrong, when it shows, and how to mend it'),
});
export type ReviewFinding = z.infer<typeof findingSchema>;

const reviewSchema = z.object({
  hash: z.string(),
  runId: z.string(),
  model: z.string(),
  at: z.number(),
  files: z.array(z.string()),
  unread: z.array(z.string()),
  summary: z.string(),
  findings: z.array(findingSchema),
});
export type Review = z.infer<typeof reviewSchema>;

const storedSchema = z.object({ review: reviewSchema, signature: z.string() });

export const isBlocking = ({ severity }: ReviewFinding): boolean => severity !== 'suggestion';

export function countFindings(findings: ReviewFinding[]): string {
  const counts = SEVERITIES.flatMap((severity) => {
    const count = findings.filter((finding) => finding.severity === severity).length;
    if (count === 0) return [];
    return severity === 'suggestion' ? plural(count, severity) : plural(count, `${severity} finding`);
  });
  return counts.join(', ') || 'no findings';
}

const fileOf = (name: string): string => join(configDir(), 'reviews', `${name}.json`);

/** An edited or copied record, or one from another repository, is no record. */
const sign = (key: string, root: string, review: Review): string =>
  signatureOf(key, [root, reviewSchema.parse(review)]);

const nameOf = (key: string, root: string, hash: string): string => signatureOf(key, [root, hash]);

export async function saveReview(root: string, review: Review): Promise<void> {
  const key = await userKey();
  writeJsonFile(fileOf(nameOf(key, root, review.hash)), {
    ...FORMAT,
    review,
    signature: sign(key, root, review),
  });
}

function loadReview(root: string, hash: string): Review | undefined {
  const key = storedUserKey();
  if (key === undefined) return undefined;
  const stored = readJsonFile(fileOf(nameOf(key, root, hash)), storedSchema, FORMAT);
  return stored?.review.hash === hash && stored.signature === sign(key, root, stored.review)
    ? stored.review
    : undefined;
}

/** The change as it stands, and the review of exactly that, if there is one. Needs no model. */
export async function findReview(
  workspace: string,
  scope: Scope = {},
): Promise<{ change: Change; review?: Review }> {
  const repository = await Repository.around(workspace);
  const change = await readChange(repository, scope);
  return { change, review: loadReview(repository.root, change.hash) };
}
