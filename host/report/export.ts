import { mkdir, stat, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { Exit, hasCode, messageOf, MossError } from '../../shared/error.ts';
import { maskSecrets } from '../../shared/secrets.ts';
import { USUAL_MODE, writeWholeAsync } from '../../shared/write.ts';
import type { StoredRun } from '../ledger/store.ts';
import { toCsv } from './csv.ts';
import { toHtml } from './html.ts';
import { toJunit } from './junit.ts';
import { toMarkdown } from './markdown.ts';
import type { Report } from './report.ts';
import { reportOf } from './stored.ts';

export const EXPORT_FORMATS = ['md', 'json', 'html', 'junit', 'csv'] as const;
export type ExportFormat = (typeof EXPORT_FORMATS)[number];

function* toJson(reports: readonly Report[]): Generator<string> {
  yield '{"version":1,"runs":[';
  for (const [index, { record, entries }] of reports.entries()) {
    yield `${index > 0 ? ',' : ''}\n${JSON.stringify({ ...record, events: entries })}`;
  }
  yield '\n]}\n';
}

const WRITERS = { md: toMarkdown, json: toJson, html: toHtml, junit: toJunit, csv: toCsv };

/** The document in pieces, since hours of samples would not fit in one string. */
export async function* exportRuns(runs: readonly StoredRun[], format: ExportFormat): AsyncGenerator<string> {
  const reports: Report[] = [];
  for (const run of runs) reports.push(await reportOf(run));
  // A series' name may hold a secret too. JSON and CSV mask their own text, so that no number is touched.
  const holdsNumbers = format === 'json' || format === 'csv';
  for (const piece of WRITERS[format](reports)) yield holdsNumbers ? piece : maskSecrets(piece);
}

export function saveReport(path: string, runs: readonly StoredRun[], format: ExportFormat): Promise<void> {
  const next = `moss runs export ${runs[0]?.id ?? 'latest'} --format ${format} --output FILE`;
  return saveDocument(path, exportRuns(runs, format), next);
}

/** A file appears whole or not at all, so a failed export leaves the last good report in place. */
export async function saveDocument(
  path: string,
  text: string | AsyncIterable<string>,
  next: string,
): Promise<void> {
  const existing = await stat(path).catch(() => undefined);
  // A pipe or a device, such as /dev/stdout, must be written to, not replaced.
  const write = existing && !existing.isFile() ? writeFile : writeWholeAsync;
  try {
    await mkdir(dirname(path), { recursive: true });
    await write(path, text, { mode: USUAL_MODE });
  } catch (error) {
    if (error instanceof MossError) throw error;
    const exitCode = hasCode(error, 'ENOSPC', 'EDQUOT', 'EIO', 'EPIPE') ? Exit.unproven : Exit.usage;
    throw new MossError(exitCode, `Cannot write ${path}: ${messageOf(error)}`, {
      next,
      cause: error,
    });
  }
}
