// Stored runs, as a program reads them.
import * as z from 'zod';
import type { Verification } from '../app/runs/verify.ts';
import type { RunRecord } from '../ledger/record.ts';
import type { Comparison as RunComparison } from '../report/compare.ts';
import type { Trend } from '../report/trend/types.ts';
import { listRuns as listStored } from '../app/runs/list.ts';
import * as stored from '../app/runs/read.ts';
import { count, pathIn, validate, validateOptions, workspaceAt } from './options.ts';

export interface StoreOptions {
  /** Holds `.moss/runs/`. Default: the current folder. */
  workspace?: string;
}

export type ReportFormat = 'junit' | 'html' | 'md' | 'csv' | 'json';

function workspaceOf(subject: string, options: StoreOptions, more: z.ZodRawShape = {}): string {
  validateOptions(subject, { workspace: z.string(), ...more }, options);
  return workspaceAt(options.workspace);
}

/** An id that is undefined by mistake must not stand for the latest run, which may have passed. */
function idOf(subject: string, runId: string): string {
  validate(subject, z.string('expected a run\'s id, or "latest"').trim().min(1), runId);
  return runId;
}

/** `runId` may be `latest`. */
export function readRun(runId: string, options: StoreOptions = {}): RunRecord {
  return stored.readRun({ workspace: workspaceOf('readRun()', options), id: idOf('readRun()', runId) })
    .record;
}

/** Newest first. */
export function listRuns(options: StoreOptions & { limit?: number } = {}): RunRecord[] {
  const workspace = workspaceOf('listRuns()', options, { limit: count });
  return listStored({ workspace, limit: options.limit });
}

/** Checks a run against its hashes, and judges its samples again. */
export async function verifyRun(runId: string, options: StoreOptions = {}): Promise<Verification> {
  const workspace = workspaceOf('verifyRun()', options);
  return (await import('../app/runs/verify.ts')).verifyRun(workspace, idOf('verifyRun()', runId));
}

/** Makes one run of a check's shards. `folders` are their run folders, or hold them. */
export async function mergeRuns(folders: string[], options: StoreOptions = {}): Promise<RunRecord> {
  const workspace = workspaceOf('mergeRuns()', options);
  validate('mergeRuns(): folders', z.array(z.string().min(1)).min(1), folders);
  const merging = await import('../app/runs/merge.ts');
  const paths = folders.map((folder) => pathIn(workspace, folder));
  return merging.mergeRuns({ workspace, folders: paths }, { signal: new AbortController().signal });
}

export async function saveReport(
  runId: string,
  format: ReportFormat,
  path: string,
  options: StoreOptions = {},
): Promise<void> {
  const workspace = workspaceOf('saveReport()', options);
  const report = await import('../report/export.ts');
  validate('saveReport(): format', z.enum(report.EXPORT_FORMATS), format);
  await report.saveReport(
    pathIn(workspace, path),
    [stored.readRun({ workspace, id: idOf('saveReport()', runId) })],
    format,
  );
}

export interface TrendOptions extends StoreOptions {
  /** `METRIC[.STAT]`. Default: the figures that the check's criteria bound. */
  metric?: string;
  device?: string;
  /** Only runs that started at or after this time, in milliseconds since the epoch. */
  since?: number;
  /** How many of the newest runs. Default: 100. */
  limit?: number;
  /** Also writes a page with charts to this path. */
  html?: string;
}

/** A check's figures over its runs and their commits, and where they stepped. */
export async function readTrend(name: string, options: TrendOptions = {}): Promise<Trend> {
  const text = z.string().trim().min(1);
  const shape = { metric: text, device: text, since: z.number(), limit: count, html: text };
  const workspace = workspaceOf('readTrend()', options, shape);
  validate('readTrend(): name', text, name);
  const trends = await import('../app/runs/trend.ts');
  const trend = trends.readTrend({ ...options, workspace, name });
  if (options.html !== undefined) await trends.saveTrend(pathIn(workspace, options.html), trend);
  return trend;
}

export interface CompareOptions extends StoreOptions {
  /** The baseline. Default: the run of the same check before `b`. */
  a?: string;
  /** Default: the latest run of the same check. */
  b?: string;
  /** In percent. Without it, nothing counts as a regression. */
  threshold?: number;
}

export async function compareRuns(options: CompareOptions = {}): Promise<RunComparison> {
  const id = z.string().trim().min(1);
  const workspace = workspaceOf('compareRuns()', options, { a: id, b: id, threshold: z.number().min(0) });
  return (await import('../app/runs/compare.ts')).compareRuns({ ...options, workspace });
}
