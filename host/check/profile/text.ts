// A profile in words and rows, for a person and a model alike.
import type { ProfileSummary } from '../../ledger/events/check.ts';
import type { ProfiledFunction } from '../../ledger/record.ts';
import { placeOf } from './folded.ts';

export const PROFILE_COLUMNS = ['Time', 'Function', 'Where', 'Process', 'On CPU'];
export const PROFILED = 'This run was profiled, which takes a little time and memory from the workload.';

const percent = (share: number): string => `${Math.round(share * 100)}%`;

function nameOf({ function: name, calls }: ProfiledFunction): string {
  return calls === null ? name : `${name} → ${calls}`;
}

function located(row: ProfiledFunction): string {
  return row.file ? `${nameOf(row)} (${placeOf(row)})` : nameOf(row);
}

/** Cells under PROFILE_COLUMNS. */
export function profileRows({ functions }: ProfileSummary, most = 10): string[][] {
  return functions
    .slice(0, most)
    .filter(({ share }) => share >= 0.01)
    .map((row) => [
      percent(row.share),
      nameOf(row),
      placeOf(row),
      row.process,
      row.onCpu === null ? '' : percent(row.onCpu),
    ]);
}

/** What differed in the worst window, then what the profile leaves out. */
export function profileRemarks({ worst, notes }: ProfileSummary): string[] {
  if (!worst) return notes;
  const risen = worst.risen.map(
    (row) =>
      `${located(row)} took ${percent(row.share)} of the time, against ${percent(row.elsewhere)} elsewhere`,
  );
  const found = risen.join('; ') || 'no function took clearly more of the time than elsewhere';
  return [`In the worst window, ${worst.when}, ${found}.`, ...notes];
}

/** A few lines that tell a model where the time went. */
export function describeProfile(summary: ProfileSummary): string {
  const rows = summary.functions.slice(0, 6).map((row) => {
    const cpu = row.onCpu === null ? '' : `, on a CPU for ${percent(row.onCpu)} of that`;
    return `- ${percent(row.share)} ${located(row)} in ${row.process}${cpu}`;
  });
  const head = 'This run was profiled. Wall time by function, with the libraries that each calls:';
  return [...(rows.length > 0 ? [head, ...rows] : [PROFILED]), ...profileRemarks(summary)].join('\n');
}
