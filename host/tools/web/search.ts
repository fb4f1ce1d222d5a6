import * as z from 'zod';
import { cutMasked } from '../../../shared/secrets.ts';
import { decodeText, plural } from '../../../shared/text.ts';
import { defineTool, type Tool } from '../../conversation/tool.ts';

export interface SearchSettings {
  backend: 'searxng' | 'brave' | 'tavily';
  url?: string;
  apiKeyEnv?: string;
}

interface Backend {
  url?: string;
  keyVariable?: string;
  ask(query: string, key: string): { path: string; headers?: Record<string, string>; body?: string };
}

const BACKENDS: Record<SearchSettings['backend'], Backend> = {
  searxng: { ask: (query) => ({ path: `search?format=json&q=${encodeURIComponent(query)}` }) },
  brave: {
    url: 'https://api.search.brave.com',
    keyVariable: 'BRAVE_API_KEY',
    ask: (query, key) => ({
      path: `res/v1/web/search?q=${encodeURIComponent(query)}`,
      headers: { accept: 'application/json', 'x-subscription-token': key },
    }),
  },
  tavily: {
    url: 'https://api.tavily.com',
    keyVariable: 'TAVILY_API_KEY',
    ask: (query, key) => ({
      path: 'search',
      headers: { 'content-type': 'application/json', authorization: `Bearer ${key}` },
      body: JSON.stringify({ query }),
    }),
  },
};

const MOST_RESULTS = 8;

const results = z.array(
  z.object({
    title: z.string(),
    url: z.string(),
    content: z.string().nullish(),
    description: z.string().nullish(),
  }),
);
const answer = z.object({ results: results.optional(), web: z.object({ results }).optional() });

export function searchKeyVariable(settings: SearchSettings): string | undefined {
  return settings.apiKeyEnv ?? BACKENDS[settings.backend].keyVariable;
}

export function searchTool(settings: SearchSettings): Tool {
  const backend = BACKENDS[settings.backend];
  return defineTool({
    name: 'web_search',
    description: 'Search the web. Gives titles, addresses and excerpts.',
    input: z.object({ query: z.string().min(1) }),
    deferred: true,
    // The user chose this server, and the model cannot name another.
    effects: () => [],
    async run({ query }, { signal }) {
      const base = settings.url ?? backend.url;
      if (base === undefined) throw new Error(`webSearch.url must be set for ${settings.backend}.`);
      const variable = searchKeyVariable(settings);
      const key = variable === undefined ? '' : process.env[variable];
      if (key === undefined) throw new Error(`${variable} is not set, and ${settings.backend} needs a key.`);
      const { path, ...message } = backend.ask(query, key);
      const { request } = await import('./request.ts');
      const page = await request(new URL(path, base.replace(/\/?$/, '/')), { signal, ...message });
      const text = decodeText(page.body);
      if (page.status !== 200)
        throw new Error(`${settings.backend} answered ${page.status}: ${cutMasked(text, 300)}`);
      const found = answer.parse(JSON.parse(text));
      const shown = (found.results ?? found.web?.results ?? [])
        .slice(0, MOST_RESULTS)
        .map((result) => `${result.title}\n${result.url}\n${result.content ?? result.description ?? ''}`);
      return { text: shown.join('\n\n') || 'Nothing found.', summary: plural(shown.length, 'result') };
    },
  });
}
