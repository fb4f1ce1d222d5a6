// How the providers differ, as data. The three wire adapters in host/model/ read it.

export type Wire = 'chat' | 'responses' | 'messages';

/** What a server wants of a request. A refusal can teach more of these: see host/model/cures.ts. */
export interface Quirks {
  /** Which Chat Completions fields carry the thinking level, if not `reasoning_effort` alone. */
  thinkingFields?: 'thinking' | 'thinking_or_effort' | 'enable_thinking' | 'reasoning';
  /** It refuses an earlier reply without `reasoning_content`. One that had none is sent with this. */
  standInReasoning?: string;
  /** It refuses an earlier reply with the text of its reasoning. */
  refusesReasoning?: boolean;
  /** It refuses an earlier call without a `thought_signature`. */
  demandsSignature?: boolean;
  /** It forgets the reasoning that it is sent, unless `clear_thinking` is false. */
  clearsThinking?: boolean;
  /** The least that it can think is `between_tools`. */
  thinksBetweenTools?: boolean;
  /** Without `tool_stream` it is silent while it writes a call, and a long silence ends the connection. */
  streamsToolsOnRequest?: boolean;
  /** It refuses `stream_options`. */
  refusesUsage?: boolean;
  outputField?: 'max_completion_tokens';
}

export interface Provider extends Quirks {
  wire: Wire;
  /** `{region}` stands for the AWS region. */
  baseUrl?: string;
  /** The vendor's own hosts: where a key from `keyVariables` may go. */
  hosts?: RegExp;
  keyVariables: string[];
  /** Where this is set beside the key variable, the key belongs to the address that it holds. */
  baseUrlVariable?: string;
  /** Headers for the vendor's own hosts, each with the variable that holds its value. */
  headerVariables?: Record<string, string>;
  keyHeader?: 'x-api-key';
  defaultModel?: string;
  /** Names of the vendor's own models. */
  models?: RegExp;
  /** Models that are served in another format, at another address. */
  except?: { models: RegExp; wire: Wire; baseUrl: string };
}

export const PROVIDER_NAMES = [
  'deepseek',
  'qwen',
  'glm',
  'openai',
  'anthropic',
  'bedrock',
  'kimi',
  'gemini',
  'openrouter',
  'ollama',
  'openai-compatible',
] as const;

export type ProviderName = (typeof PROVIDER_NAMES)[number];

export const PROVIDERS: Record<ProviderName, Provider> = {
  deepseek: {
    wire: 'chat',
    baseUrl: 'https://api.deepseek.com',
    hosts: /^api\.deepseek\.com$/,
    keyVariables: ['DEEPSEEK_API_KEY'],
    defaultModel: 'deepseek-flash',
    models: /^deepseek/,
    thinkingFields: 'thinking',
    standInReasoning: '',
  },
  qwen: {
    wire: 'chat',
    baseUrl: 'https://dashscope.aliyuncs.com/compatible-mode/v1',
    hosts: /^dashscope(-intl|-us)?\.aliyuncs\.com$/,
    keyVariables: ['DASHSCOPE_API_KEY', 'QWEN_API_KEY'],
    defaultModel: 'qwen-plus',
    models: /^qwen/,
    thinkingFields: 'enable_thinking',
  },
  glm: {
    wire: 'chat',
    baseUrl: 'https://api.z.ai/api/paas/v4',
    hosts: /^(api\.z\.ai|open\.bigmodel\.cn)$/,
    keyVariables: ['ZAI_API_KEY', 'ZHIPUAI_API_KEY', 'GLM_API_KEY'],
    defaultModel: 'glm-5.3',
    models: /^glm/,
    thinkingFields: 'thinking',
    clearsThinking: true,
    streamsToolsOnRequest: true,
  },
  openai: {
    wire: 'responses',
    baseUrl: 'https://api.openai.com/v1',
    hosts: /^(\w+\.)?api\.openai\.com$/,
    keyVariables: ['OPENAI_API_KEY'],
    baseUrlVariable: 'OPENAI_BASE_URL',
    headerVariables: { 'openai-organization': 'OPENAI_ORG_ID', 'openai-project': 'OPENAI_PROJECT_ID' },
    defaultModel: 'gpt-5.6-terra',
    models: /^(gpt|o\d)/,
  },
  anthropic: {
    wire: 'messages',
    baseUrl: 'https://api.anthropic.com',
    hosts: /^api\.anthropic\.com$/,
    keyVariables: ['ANTHROPIC_API_KEY'],
    baseUrlVariable: 'ANTHROPIC_BASE_URL',
    keyHeader: 'x-api-key',
    defaultModel: 'claude-sonnet-5-5',
    models: /^claude/,
  },
  bedrock: {
    wire: 'chat',
    baseUrl: 'https://bedrock-runtime.{region}.amazonaws.com/openai/v1',
    hosts:
      /^(bedrock-runtime\.[a-z]+(-[a-z]+)+-\d\.amazonaws\.com|bedrock-mantle\.[a-z]+(-[a-z]+)+-\d\.api\.aws)$/,
    keyVariables: ['AWS_BEARER_TOKEN_BEDROCK'],
    except: {
      models: /anthropic\./,
      wire: 'messages',
      baseUrl: 'https://bedrock-runtime.{region}.amazonaws.com/anthropic',
    },
  },
  kimi: {
    wire: 'chat',
    baseUrl: 'https://api.moonshot.ai/v1',
    hosts: /^api\.moonshot\.(ai|cn)$/,
    keyVariables: ['MOONSHOT_API_KEY'],
    defaultModel: 'kimi-k3',
    models: /^(kimi|moonshot)/,
    thinkingFields: 'thinking_or_effort',
    standInReasoning: ' ',
    outputField: 'max_completion_tokens',
  },
  gemini: {
    wire: 'chat',
    baseUrl: 'https://generativelanguage.googleapis.com/v1beta/openai',
    hosts: /^generativelanguage\.googleapis\.com$/,
    keyVariables: ['GEMINI_API_KEY'],
    defaultModel: 'gemini-flash-latest',
    models: /^gemini/,
    demandsSignature: true,
  },
  openrouter: {
    wire: 'chat',
    baseUrl: 'https://openrouter.ai/api/v1',
    hosts: /^openrouter\.ai$/,
    keyVariables: ['OPENROUTER_API_KEY'],
    models: /\//,
    thinkingFields: 'reasoning',
  },
  ollama: { wire: 'chat', baseUrl: 'http://127.0.0.1:11434/v1', keyVariables: [] },
  'openai-compatible': { wire: 'chat', keyVariables: [] },
};

export function quirksOf({ provider, learned }: { provider: ProviderName; learned?: Quirks }): Quirks {
  return { ...PROVIDERS[provider], ...learned };
}

export const KEY_VARIABLES = [
  'MOSS_API_KEY',
  ...PROVIDER_NAMES.flatMap((name) => PROVIDERS[name].keyVariables),
];

/** The provider whose own address this is, if it is anyone's. */
export function vendorAt(baseUrl: string): ProviderName | undefined {
  const { protocol, host } = new URL(baseUrl);
  return protocol === 'https:' ? PROVIDER_NAMES.find((name) => PROVIDERS[name].hosts?.test(host)) : undefined;
}

/** Who would receive a key: a vendor, on any of its hosts, or else one scheme, host and port. */
export function recipientOf(endpoint: { provider?: ProviderName; baseUrl?: string }): string | undefined {
  const { provider, baseUrl } = endpoint;
  if (baseUrl !== undefined) return vendorAt(baseUrl) ?? new URL(baseUrl).origin;
  const usual = provider && PROVIDERS[provider];
  return usual?.hosts ? provider : usual?.baseUrl && new URL(usual.baseUrl).origin;
}
