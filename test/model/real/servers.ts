// A real llama-server or Ollama on loopback, serving a tiny model that always says one text.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { scratch } from '../../support/scratch.ts';
import { waitFor } from '../../support/wait.ts';
import { tinyModel } from './tiny-model.ts';

export interface Server {
  /** The variables that point moss at it. */
  env: Record<string, string>;
  log(): string;
  stop(): Promise<void>;
}

/** Each server works out how to read a call from the way that its template writes one. */
const JINJA = `{%- if tools %}<|im_start|>system
{% for tool in tools %}{{ tool | tojson }}
{% endfor %}<|im_end|>
{% endif %}
{%- for message in messages %}<|im_start|>{{ message.role }}
{{ message.content }}{% for call in message.tool_calls or [] %}<tool_call>
{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}
</tool_call>{% endfor %}<|im_end|>
{% endfor %}
{%- if add_generation_prompt %}<|im_start|>assistant
{% endif %}`;

const MODELFILE = `FROM ./tiny.gguf
PARAMETER num_thread 1
TEMPLATE """{{ range .Tools }}{{ . }}
{{ end }}{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}{{ if .ToolCalls }}<tool_call>
{{ range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}
{{ end }}</tool_call>{{ end }}<|im_end|>
{{ end }}<|im_start|>assistant
"""`;

async function freePort(): Promise<number> {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

async function serve(command: string, args: string[], env: NodeJS.ProcessEnv, readyAt: string) {
  const child = spawn(command, args, { env, stdio: ['ignore', 'pipe', 'pipe'] });
  await once(child, 'spawn').catch(() => {
    throw new Error(`${command} is not on PATH. docs/providers.md says how to install it.`);
  });
  let log = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (log += text));
  const exited = once(child, 'exit');
  async function stop(): Promise<void> {
    child.kill();
    await exited;
  }
  const isReady = () =>
    fetch(readyAt).then(
      ({ ok }) => ok,
      () => false,
    );
  await waitFor(`${command} to listen`, isReady, 60_000).catch(async (error) => {
    await stop();
    throw new Error(log, { cause: error });
  });
  return { log: () => log, stop };
}

export async function startLlama(says: string, window: number): Promise<Server> {
  const dir = scratch({ 'tiny.gguf': tinyModel(says), 'chat.jinja': JINJA });
  const port = await freePort();
  const flags = `--host 127.0.0.1 --port ${port} -c ${window} -t 1 --alias tiny --jinja --offline --no-webui`;
  const files = ['-m', join(dir, 'tiny.gguf'), '--chat-template-file', join(dir, 'chat.jinja')];
  const env = { PATH: process.env.PATH, HOME: dir };
  const server = await serve(
    'llama-server',
    [...files, ...flags.split(' ')],
    env,
    `http://127.0.0.1:${port}/health`,
  );
  return { ...server, env: { MOSS_BASE_URL: `http://127.0.0.1:${port}/v1`, MOSS_MODEL: 'tiny' } };
}

export async function startOllama(says: string, window: number): Promise<Server> {
  const dir = scratch({ 'tiny.gguf': tinyModel(says), Modelfile: MODELFILE });
  const host = `127.0.0.1:${await freePort()}`;
  const env = {
    PATH: process.env.PATH,
    HOME: dir,
    OLLAMA_HOST: host,
    OLLAMA_NO_CLOUD: '1',
    OLLAMA_CONTEXT_LENGTH: String(window),
  };
  const server = await serve('ollama', ['serve'], env, `http://${host}/api/tags`);
  await promisify(execFile)('ollama', ['create', 'tiny'], { cwd: dir, env }).catch(async (error) => {
    await server.stop();
    throw error;
  });
  return {
    ...server,
    env: { MOSS_PROVIDER: 'ollama', MOSS_BASE_URL: `http://${host}/v1`, MOSS_MODEL: 'tiny' },
  };
}
