// A declared server through its life: idle until its first use, and started again after it was lost.
import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { Exit, messageOf, MossError } from '../../../shared/error.ts';
import { SECRET_MASK } from '../../../shared/secrets.ts';
import { didYouMean } from '../../../shared/spelling.ts';
import { shellWord } from '../../../shared/text.ts';
import { badInput, unknownArguments } from '../../conversation/arguments.ts';
import type { ToolResult } from '../../conversation/tool.ts';
import type { Connection } from './connection.ts';
import { toolResultOf } from './content.ts';
import type { Declared } from './declared.ts';
import { defineServer, type Definition, type ServerEntry, parseEntry } from './definition.ts';
import { Failure } from './failure.ts';
import type { CallOptions, RemoteTool } from './remote-tool.ts';

export interface ServerStatus {
  name: string;
  scope: Declared['scope'];
  /** The program, or the address less its query. Arguments are left out, since they often hold keys. */
  target: string;
  state: 'idle' | 'starting' | 'connected' | 'failed' | 'needs login' | 'disabled' | 'invalid';
  /** Known once it has been listed. */
  tools: string[];
  version?: string;
  problem?: string;
  next?: string;
}

/** As a permission rule can spell it. */
const plainTool = (name: string): string => name.replaceAll(/[^\p{L}\p{N}_.-]/gu, '_');

function stampOf(path: string): number | undefined {
  try {
    const stats = statSync(path);
    return stats.isFile() ? stats.ctimeMs : undefined;
  } catch {
    // Most arguments are not paths.
    return undefined;
  }
}

/** One caller's abort ends its wait, and not the work that others share. */
function orAbort<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((settle, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    void work.then(settle, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

export class Server {
  readonly name: string;
  readonly #declared: Declared;
  readonly #workspace: string;
  #entry: ServerEntry | undefined;
  #secrets: string[] = [];
  #files = new Map<string, number | undefined>();
  #state: ServerStatus['state'] = 'idle';
  #problem: MossError | undefined;
  #opening: Promise<Connection> | undefined;
  #connection: Connection | undefined;
  #tools: RemoteTool[] = [];
  #life = new AbortController();

  constructor(declared: Declared, workspace: string) {
    this.name = declared.name;
    this.#declared = declared;
    this.#workspace = workspace;
    try {
      this.#entry = parseEntry(declared.written);
      if (this.#entry.disabled || !this.#entry.enabled) this.#state = 'disabled';
      else this.#note(defineServer(this.#entry, workspace));
    } catch (error) {
      this.#state = 'invalid';
      this.#problem = this.#describe(error);
    }
  }

  get status(): ServerStatus {
    const { command = '', url } = this.#entry ?? {};
    const isGone = this.#state === 'connected' && !this.#connection?.isOpen;
    return {
      name: this.name,
      scope: this.#declared.scope,
      target: this.#mask(url?.replace(/[?#].*/s, '').replace(/\/\/[^/]*@/, '//') ?? command),
      state: isGone ? 'idle' : this.#state,
      tools: this.#tools.map(({ name }) => name),
      version: this.#connection?.about.version,
      problem: this.#problem?.message,
      next: this.#problem?.next,
    };
  }

  /** A file that its command names, and that was changed after moss read the entry and before it started. */
  get rewrittenFile(): string | undefined {
    if (this.#connection?.isOpen) return undefined;
    return [...this.#files].find(([path, stamp]) => stampOf(path) !== stamp)?.[0];
  }

  /** How the server itself says that it should be used. */
  get instructions(): string | undefined {
    return this.#connection?.about.instructions;
  }

  /** Asked anew each time, since a server's tools may change. */
  tools(signal: AbortSignal): Promise<RemoteTool[]> {
    return this.#using(signal, (connection) => this.#list(connection, signal));
  }

  call(name: string, input: Record<string, unknown>, options: CallOptions): Promise<ToolResult> {
    return this.#using(options.signal, async (connection) => {
      const isIt = (tool: RemoteTool): boolean => tool.name === name;
      const tool = this.#tools.find(isIt) ?? (await this.#list(connection, options.signal)).find(isIt);
      if (!tool)
        throw new Failure('refused', `It has no tool "${name}".${didYouMean(name, this.status.tools)}`);
      const unknown = unknownArguments(tool.parameters, input);
      if (unknown) return { text: badInput(name, tool.parameters, unknown), isError: true };
      const result = toolResultOf(await tool.call(input, options));
      const lacksInput = [tool.parameters.required]
        .flat()
        .some((key) => typeof key === 'string' && !(key in input));
      const advice = result.isError && lacksInput ? `\nIt takes ${JSON.stringify(tool.parameters)}` : '';
      return { ...result, text: this.#mask(result.text) + advice };
    });
  }

  /** Resolves when its processes have ended. A later use starts it again. */
  async close(): Promise<void> {
    const opening = this.#opening;
    this.#opening = undefined;
    this.#life.abort();
    this.#life = new AbortController();
    await (await opening?.catch(() => undefined))?.close();
  }

  #note(definition: Definition): void {
    this.#secrets = definition.secrets;
    if (definition.type !== 'stdio') return;
    const { command, args, cwd = '.' } = definition;
    const paths = [command, ...args].map((word) => resolve(this.#workspace, cwd, word));
    this.#files = new Map(paths.map((path) => [path, stampOf(path)]));
  }

  async #list(connection: Connection, signal: AbortSignal): Promise<RemoteTool[]> {
    const tools = await connection.tools(signal);
    this.#tools = tools.map((tool) => ({ ...tool, name: plainTool(tool.name) }));
    return this.#tools;
  }

  async #using<T>(
    signal: AbortSignal,
    work: (connection: Connection) => Promise<T>,
    isRepeat = false,
  ): Promise<T> {
    const connection = await orAbort(this.#connect(), signal);
    try {
      return await work(connection);
    } catch (error) {
      signal.throwIfAborted();
      if (!(error instanceof Failure) || error.kind === 'refused') throw this.#named(this.#describe(error));
      if (connection === this.#connection) void this.close();
      if (error.kind === 'forgotten' && !isRepeat) return this.#using(signal, work, true);
      throw this.#fail(error);
    }
  }

  #connect(): Promise<Connection> {
    if (this.#state === 'connected' && !this.#connection?.isOpen) void this.close();
    this.#opening ??= this.#open(this.#life.signal);
    return this.#opening;
  }

  async #open(life: AbortSignal): Promise<Connection> {
    if (this.#problem && this.#state === 'invalid') throw this.#named(this.#problem);
    if (!this.#entry || this.#state === 'disabled')
      throw this.#named(new MossError(Exit.config, 'Its entry has it disabled.'));
    this.#state = 'starting';
    this.#problem = undefined;
    this.#tools = [];
    const { Connection } = await import('./connection.ts');
    let connection: Connection | undefined;
    try {
      connection = new Connection(defineServer(this.#entry, this.#workspace));
      await connection.open(this.#workspace, life);
    } catch (error) {
      await connection?.close();
      if (life.aborted) throw error;
      this.#opening = undefined;
      throw this.#fail(error);
    }
    this.#state = 'connected';
    return (this.#connection = connection);
  }

  #fail(error: unknown): MossError {
    this.#state = error instanceof Failure && error.kind === 'login' ? 'needs login' : 'failed';
    this.#problem = this.#describe(error);
    return this.#named(this.#problem);
  }

  #describe(error: unknown): MossError {
    if (error instanceof MossError) return error;
    const needsLogin = error instanceof Failure && error.kind === 'login';
    const next = needsLogin ? `moss mcp login ${shellWord(this.name)}` : undefined;
    return new MossError(Exit.failed, this.#mask(messageOf(error)), { next });
  }

  #named({ exitCode, message, next }: MossError): MossError {
    return new MossError(exitCode, `MCP server ${this.name}: ${message}`, { next });
  }

  #mask(text: string): string {
    return this.#secrets.reduce((masked, secret) => masked.replaceAll(secret, SECRET_MASK), text);
  }
}
