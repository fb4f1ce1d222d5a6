// One connection to one server. This file brings the SDK with it, so it is loaded at a server's first use.
import {
  Client,
  InsufficientScopeError,
  OAuthError,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  StreamableHTTPClientTransport,
  type Transport,
  UnauthorizedError,
  UnsupportedProtocolVersionError,
} from '@modelcontextprotocol/client';
import { formatDuration } from '../../../shared/duration.ts';
import { VERSION } from '../../../shared/version.ts';
import type { Definition } from './definition.ts';
import { Failure, rootMessage } from './failure.ts';
import { httpTransport, sendsOwnKey, SILENT } from './http.ts';
import { processTransport, ServerProcess } from './process.ts';
import type { RemoteTool } from './remote-tool.ts';
import { resourceTools } from './resources.ts';

const MOST_PAGES = 200;
const FAREWELL_MS = 1000;

export class Connection {
  readonly #definition: Definition;
  readonly #client = new Client(
    { name: 'moss', version: VERSION },
    { logger: SILENT, listMaxPages: MOST_PAGES },
  );
  #transport: Transport | undefined;
  #life = new AbortController();

  constructor(definition: Definition) {
    this.#definition = definition;
  }

  get isOpen(): boolean {
    return this.#client.transport !== undefined;
  }

  /** What the server says of itself. */
  get about(): { version: string; instructions: string | undefined } {
    const { name = '', version = '' } = this.#client.getServerVersion() ?? {};
    return { version: `${name} ${version}`.trim(), instructions: this.#client.getInstructions() };
  }

  async open(workspace: string, signal: AbortSignal): Promise<void> {
    await this.#attempt('startTimeout', () =>
      this.#connect(workspace, signal).catch(async (error: unknown) => {
        // The handshake goes first because some older servers exit at the newer protocol's opening request.
        if (!(error instanceof UnsupportedProtocolVersionError || isHttp(error, 400))) throw error;
        await this.close();
        this.#client.setVersionNegotiation({ mode: 'auto' });
        await this.#connect(workspace, signal);
      }),
    );
  }

  /** From all of the list's pages. */
  async tools(signal: AbortSignal): Promise<RemoteTool[]> {
    const client = this.#client;
    const { startMs, callMs } = this.#definition;
    const { tools } = await this.#attempt('startTimeout', () =>
      client.listTools(undefined, { signal, timeout: startMs }),
    );
    const own = tools.map(({ name, title, description, inputSchema }): RemoteTool => ({
      name,
      description: description ?? title ?? '',
      parameters: inputSchema,
      call: (input, options) =>
        client.callTool(
          { name, arguments: input },
          {
            signal: options.signal,
            timeout: callMs,
            resetTimeoutOnProgress: true,
            onprogress: ({ message, progress, total }) =>
              options.onProgress?.(message ?? (total ? `${progress} of ${total}` : String(progress))),
          },
        ),
    }));
    const added = resourceTools(client, callMs).filter(({ name }) => !own.some((tool) => tool.name === name));
    return [...own, ...added].map((tool) => ({
      ...tool,
      call: (input, options) => this.#attempt('callTimeout', () => tool.call(input, options)),
    }));
  }

  async close(): Promise<void> {
    const transport = this.#transport;
    if (transport instanceof StreamableHTTPClientTransport && this.isOpen) {
      const timer = setTimeout(() => this.#life.abort(), FAREWELL_MS);
      await transport.terminateSession().catch(() => {});
      clearTimeout(timer);
    }
    await transport?.close();
    this.#life.abort();
  }

  async #connect(workspace: string, signal: AbortSignal): Promise<void> {
    const definition = this.#definition;
    const life = (this.#life = new AbortController());
    this.#transport =
      definition.type === 'http'
        ? httpTransport(definition, life.signal)
        : await processTransport(definition, workspace);
    signal.throwIfAborted();
    // The SDK's own time-out and signal leave out the notification that ends the handshake.
    const giveUp = (): void => life.abort(new SdkError(SdkErrorCode.RequestTimeout, 'No answer.'));
    const timer = setTimeout(giveUp, definition.startMs);
    signal.addEventListener('abort', giveUp);
    try {
      await this.#client.connect(this.#transport, { signal, timeout: definition.startMs });
    } finally {
      clearTimeout(timer);
      signal.removeEventListener('abort', giveUp);
    }
  }

  async #attempt<T>(limit: 'startTimeout' | 'callTimeout', work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      throw this.#explain(error, limit);
    }
  }

  #explain(error: unknown, limit: 'startTimeout' | 'callTimeout'): Failure {
    const definition = this.#definition;
    const child = this.#transport instanceof ServerProcess ? this.#transport : undefined;
    const said = child?.lastWords ? ` It last wrote:\n${child.lastWords}` : '';
    if (error instanceof ProtocolError) return new Failure('refused', error.message);
    if (child?.end) return new Failure('lost', child.end + said);
    if (error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout) {
      const waited = formatDuration(limit === 'startTimeout' ? definition.startMs : definition.callMs);
      return new Failure('refused', `It gave no answer in ${waited} (its "${limit}").${said}`);
    }
    const isUnknown = [UnauthorizedError, OAuthError, InsufficientScopeError].some(
      (kind) => error instanceof kind,
    );
    if (definition.type === 'http' && (isUnknown || isHttp(error, 401))) {
      return sendsOwnKey(definition)
        ? new Failure('lost', 'It refused the Authorization header of its entry.')
        : new Failure('login', 'It needs a login.');
    }
    if (isHttp(error, 404) && this.#transport?.sessionId !== undefined)
      return new Failure('forgotten', 'It has forgotten the session.');
    if (error instanceof SdkHttpError)
      return new Failure(
        'lost',
        `It answered with HTTP ${error.status} ${error.statusText ?? ''}`.trim() + '.',
      );
    return new Failure('lost', rootMessage(error));
  }
}

function isHttp(error: unknown, status: number): boolean {
  return error instanceof SdkHttpError && error.status === status;
}
