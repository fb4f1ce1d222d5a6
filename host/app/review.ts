// Reviews that are stored already. A new one is made by `reviewDiff` in commands/review.ts.
import type { DiffScope } from '../review/diff.ts';
import { countFindings, dismissFinding, findReview, statusOf } from '../review/record.ts';

/** Whether exactly this diff has passed a review. `counted` sums up the findings in words. */
export async function reviewStatus(
  workspace: string,
  scope: DiffScope,
): Promise<
  Awaited<ReturnType<typeof findReview>> & { status: ReturnType<typeof statusOf>; counted: string }
> {
  const { change, review } = await findReview(workspace, scope);
  return { change, review, status: statusOf(review), counted: countFindings(review?.findings ?? []) };
}

/** Gives what is left, in words. */
export async function dismiss(
  workspace: string,
  scope: DiffScope,
  number: string,
  reason: string,
): Promise<string> {
  return countFindings((await dismissFinding(workspace, scope, number, reason)).findings);
}
