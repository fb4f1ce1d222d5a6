import type { Tool, ToolContext, ToolResult } from '../../conversation/tool.ts';
import type { RunRecord } from '../../ledger/record.ts';

export interface Answer extends ToolResult {
  record?: RunRecord;
}

export interface ServedTool extends Tool {
  run(input: unknown, context: ToolContext): Promise<Answer>;
}
