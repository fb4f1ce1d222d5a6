// Detects a tool call written as plain text, which a server with the wrong chat template produces. Nothing ran.

/** What model families put around a call. Prose uses none of it outside quotes. */
const MARKUP = [
  /<(tool_call|function_call|tool_use|[\w-]+:tool_call|TOOLCALL)>\s*([[{<]|[\w.]+\s*[\n<(])/, // Hermes, Qwen, GLM, MiniMax
  /<function(=| name=")[\w.-]+/, // Llama, Qwen Coder
  /<(\w+:|[|｜]DSML[|｜])?invoke name="/, // Claude, DeepSeek
  /<[|｜](tool[_▁]calls?[_▁](section_)?(begin|start)|python_tag|tool_call)[|｜]?>\s*([[{<]|[\w.]+[(:<{])/, // DeepSeek, Kimi, Llama, Granite
  /\[TOOL_CALLS\]\s*(\[|\w+[[{])/, // Mistral
  /\bto=functions\.\w+/, // gpt-oss
];

const FENCED = /^ *```[^\n]*\n[^]*?(^ *```|(?![^]))/gm;
const LAST_FENCED = /(?:^|\n) *```(\w*)\n((?:(?!```)[^])*)```$/;
/** A model that means to call a tool says so, or writes only the call. One that explains a call does neither. */
const INTENT = /\b(I['’]ll|I will|I['’]m going to|I need to|let me(?! know)|let['’]s)\b|让我|我将|我来|我先/i;
const EXAMPLE = /\b(example|for instance|such as|looks? like|would|e\.g\.|format)|例如|示例|比如/i;
const LONGEST_READ = 200_000;

function namesTool(value: unknown, tools: string[]): boolean {
  if (typeof value !== 'object' || value === null) return false;
  if (Array.isArray(value)) return namesTool(value[0], tools);
  const fields: Record<string, unknown> = { ...value };
  const name = fields.name ?? fields.tool ?? fields.tool_name ?? fields.action ?? fields.function;
  const input = fields.arguments ?? fields.parameters ?? fields.input ?? fields.args ?? fields.action_input;
  // A tool's definition has a name and parameters too.
  if (tools.includes(String(name))) return input !== undefined && !('description' in fields);
  return namesTool(fields.tool_calls ?? fields.tool_call ?? fields.function_call ?? fields.function, tools);
}

function isJsonCall(text: string, tools: string[]): boolean {
  try {
    return namesTool(JSON.parse(text), tools);
  } catch {
    return false;
  }
}

/** Forms that mean a call only with the name of a tool, and nothing after them. */
function isBareCall(text: string, tools: string[]): boolean {
  const name =
    /^\[?(?:print\()?(?:default_api\.|functions\.)?(\w+)\(\s*(?:\w+\s*=|\{)[^]*\)\]?$/.exec(text) ??
    /^<(\w+)>\s*<[^]*<\/\1>$/.exec(text) ??
    /^Action: *(\w+)\s+Action Input:/.exec(text);
  if (name) return tools.includes(name[1] ?? '');
  return isJsonCall(text, tools) || text.split('\n').every((line) => isJsonCall(line, tools));
}

const hasMarkup = (text: string): boolean => MARKUP.some((pattern) => pattern.test(text));

/** Whether a reply tries to call one of `tools`. An answer that only quotes a call does not. */
export function isWrittenCall(reply: string, tools: string[]): boolean {
  const text = reply.slice(0, LONGEST_READ).replaceAll('\r\n', '\n').trim();
  if (tools.length === 0) return false;
  if (hasMarkup(text.replaceAll(FENCED, '').replaceAll(/`[^`\n]*`/g, ''))) return true;
  const isMeant = (lead: string): boolean => {
    const last =
      lead
        .replace(/^[^]*<\/think>/, '')
        .trim()
        .split('\n')
        .at(-1) ?? '';
    return last === '' || last.startsWith('Thought:') || (INTENT.test(last) && !EXAMPLE.test(last));
  };
  const fenced = LAST_FENCED.exec(text);
  if (fenced) {
    const body = (fenced[2] ?? '').trim();
    return isMeant(text.slice(0, fenced.index)) && (hasMarkup(body) || isBareCall(body, tools));
  }
  const starts = Array.from(text.matchAll(/^(?=[[{<]|\w+\(|Action:)/gm), ({ index }) => index).slice(0, 20);
  return starts.some((at) => isMeant(text.slice(0, at)) && isBareCall(text.slice(at), tools));
}
