// Reviews are kept with the user's settings, where no tool of a model may write and no checkout can supply one.
import { join } from 'node:path';
import * as z from 'zod';
import { refuse } from '../../shared/error.ts';
import { maskSecrets } from '../../shared/secrets.ts';
import { plural } from '../../shared/text.ts';
import { configDir } from '../config/folder.ts';
import { readJsonFile, writeJsonFile } from '../config/json-file.ts';
import { signatureOf, storedUserKey, userKey } from '../config/user-key.ts';
import { findingSchema, type ReviewFinding, SEVERITIES } from '../goal/reviewer/finding.ts';
import { readChange, type Change, type DiffScope } from './diff.ts';
import { Repository } from './repository.ts';

const FORMAT = { version: 1 };

/** `dismissed` is a person's reason for setting it aside. No reviewer can submit one. */
const keptSchema = findingSchema.extend({ dismissed: z.string().optional() });
export type KeptFinding = z.infer<typeof keptSchema>;

const reviewSchema = z.object({
  hash: z.string(),
  runId: z.string(),
  model: z.string(),
  at: z.number(),
  files: z.array(z.string()),
  unread: z.array(z.string()),
  summary: z.string(),
  findings: z.array(keptSchema),
  /** Whether all of the diff has been reviewed. A review that found a fault is kept even if it broke off. */
  isWhole: z.boolean().optional(),
});
export type Review = z.infer<typeof reviewSchema>;

const storedSchema = z.object({ review: reviewSchema, signature: z.string() });

export const isBlocking = ({ severity, dismissed }: KeptFinding): boolean =>
  severity !== 'suggestion' && dismissed === undefined;

export function statusOf(review: Review | undefined): 'passed' | 'unresolved' | 'unreviewed' {
  if (!review) return 'unreviewed';
  if (review.findings.some(isBlocking)) return 'unresolved';
  return review.isWhole || review.findings.every(({ dismissed }) => !dismissed) ? 'passed' : 'unreviewed';
}

/** A second review of the same diff keeps the first one's findings and their numbers, since nothing was fixed. */
export function withEarlier(root: string, review: Review): Review {
  const earlier = loadReview(root, review.hash);
  const standing = earlier?.findings.filter(({ severity }) => severity !== 'suggestion') ?? [];
  const isNew = ({ file, line, message }: ReviewFinding): boolean =>
    !standing.some((known) => known.file === file && known.line === line && known.message === message);
  const findings = [...standing, ...review.findings.filter(isNew)];
  return { ...review, findings, isWhole: review.isWhole || earlier?.isWhole };
}

export function countFindings(all: KeptFinding[]): string {
  const findings = all.filter(({ dismissed }) => dismissed === undefined);
  const counts = SEVERITIES.flatMap((severity) => {
    const count = findings.filter((finding) => finding.severity === severity).length;
    if (count === 0) return [];
    return severity === 'suggestion' ? plural(count, severity) : plural(count, `${severity} finding`);
  });
  if (findings.length < all.length) counts.push(plural(all.length - findings.length, 'dismissed finding'));
  return counts.join(', ') || 'no findings';
}

const fileOf = (name: string): string => join(configDir(), 'reviews', `${name}.json`);

/** Signs a review, so that one that was edited, or copied from another repository, is ignored. */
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
  scope: DiffScope = {},
): Promise<{ change: Change; review?: Review }> {
  const repository = await Repository.around(workspace);
  const change = await readChange(repository, scope);
  return { change, review: loadReview(repository.root, change.hash) };
}

/** `number` counts from 1. */
export async function dismissFinding(
  workspace: string,
  scope: DiffScope,
  number: string,
  reason: string,
): Promise<Review> {
  if (process.env.MOSS_SHELL_ID !== undefined) {
    refuse(
      'Only a person dismisses a finding, and this is a shell that moss started.',
      'Run it in your own terminal.',
    );
  }
  if (reason.trim() === '') refuse('The reason is empty.', 'Say why the finding is wrong.');
  const repository = await Repository.around(workspace);
  const review = loadReview(repository.root, (await readChange(repository, scope)).hash);
  if (!review) refuse('This diff has no review.', 'moss review check');
  const finding = review.findings[Number(number) - 1];
  if (!finding || !isBlocking(finding))
    refuse(`The review has no open fault numbered ${number}.`, 'moss review check');
  finding.dismissed = maskSecrets(reason.trim());
  await saveReview(repository.root, review);
  return review;
}
