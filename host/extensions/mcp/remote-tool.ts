import type { CallToolResult } from '@modelcontextprotocol/client';

export interface CallOptions {
  signal: AbortSignal;
  onProgress?: (text: string) => void;
}

/** A tool as its server describes it. */
export interface RemoteTool {
  name: string;
  description: string;
  parameters: Record<string, unknown>;
  call(input: Record<string, unknown>, options: CallOptions): Promise<CallToolResult>;
}
