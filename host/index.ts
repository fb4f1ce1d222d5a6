// The SDK: docs/sdk.md. The declarations that these reach may import no package, since none is installed with moss.
export { Exit, MossError, type ExitCode } from '../shared/error.ts';
export { check, resumeCheck, type CheckOptions } from './sdk/check.ts';
export { listDevices, openDevice } from './sdk/device.ts';
export { openAgent } from './sdk/open-agent.ts';
export { compareRuns, listRuns, mergeRuns, readRun, readTrend, saveReport, verifyRun } from './sdk/runs.ts';
export { resumeShipment, ship, type ShipOptions } from './sdk/ship.ts';

export type { Verification } from './app/runs/verify.ts';
export type { Prompt } from './device/link/prompt.ts';
export type { Memory, MemorySource, MemoryStore } from './extensions/memory/store.ts';
export type {
  Changes,
  CriterionResult,
  MetricFigures,
  ProfiledFunction,
  RunRecord,
  ShipmentRecord,
  ShippedBoard,
  Verdict,
} from './ledger/record.ts';
export type { Comparison as RunComparison } from './report/compare.ts';
export type { Trend, TrendLine, TrendPoint, TrendStep } from './report/trend/types.ts';
export type {
  Agent,
  AgentOptions,
  ChatOptions,
  ChatResult,
  GoalOptions,
  Member,
  ResumeOptions,
  TeamResult,
  User,
} from './sdk/agent-types.ts';
export type { CheckDefinition, LogParser } from './sdk/check-definition.ts';
export type { Device, ExecOptions, ExecResult, Release } from './sdk/device-types.ts';
export type {
  Hook,
  Message,
  Model,
  ModelReply,
  ModelRequest,
  Plugin,
  Rule,
  Tool,
} from './sdk/plugin-types.ts';
export type { MossEvent, Running } from './sdk/running.ts';
export type { VerdictProvider } from './goal/acceptance/provider.ts';
