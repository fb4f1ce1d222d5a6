// Mends a model's slips in a tool call where the meaning is plain. Hooks and policy see only the mended call.
// What cannot be mended is left as it is, to be refused: no value is ever dropped.
import { plainKey } from '../../shared/check/schema.ts';
import { mossName } from '../policy/tools.ts';
import { type Fields, formsOf, isFields, isOpen } from './arguments.ts';

/** What other agents call our tools and their arguments. Models were trained on those names. */
const TOOL_NAMES = {
  exec: ['shell', 'sh', 'run_command', 'run_shell_command', 'execute_command', 'execute_bash'],
  read_file: ['view_file', 'cat'],
  write_file: ['create_file', 'write_to_file'],
  edit_file: ['str_replace', 'replace'],
  list_dir: ['list_directory', 'list_files'],
};
const ARGUMENT_NAMES = {
  path: ['file_path', 'file', 'filename', 'target_file', 'absolute_path', 'dir', 'directory', 'dir_path'],
  command: ['cmd'],
  run: ['cmd', 'command'],
  content: ['contents', 'text', 'file_text'],
  old_string: ['old', 'old_str', 'old_text'],
  new_string: ['new', 'new_str', 'new_text'],
  pattern: ['regex', 'query'],
  glob: ['include'],
  ignore_case: ['-i', 'case_insensitive'],
  timeout: ['timeout_seconds'],
  input: ['arguments', 'args', 'parameters'],
  device: ['board', 'device_id'],
};

/** The one of `known` that `written` spells in another way, or is another name for. */
function meant(written: string, known: string[], others: Record<string, string[]>): string | undefined {
  const isIt = (name: string): boolean => plainKey(name) === plainKey(written);
  const listed = Object.keys(others).filter((name) => known.includes(name) && others[name]?.some(isIt));
  const [name, rival] = known.some(isIt) ? known.filter(isIt) : listed;
  return rival === undefined ? name : undefined;
}

export function toolMeant(written: string, known: string[]): string | undefined {
  return meant(mossName(written.trim().replace(/^(functions|default_api)\./, '')), known, TOOL_NAMES);
}

function typeOf(value: unknown): string {
  if (value === null) return 'null';
  return Array.isArray(value) ? 'array' : typeof value;
}

/** What the text may stand for. A number too long to be held exactly stays text. */
function readingsOf(text: string): unknown[] {
  if (/^\s*(true|false)\s*$/i.test(text)) return [/true/i.test(text)];
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER ? [] : [value];
  } catch {
    // Several words might be one item or many.
    return /^[^\s,[]+$/.test(text) ? [[text]] : [];
  }
}

function typesOf(forms: Fields[]): unknown[] {
  return forms.flatMap(({ type }) => type ?? []).map((type) => (type === 'integer' ? 'number' : type));
}

function retyped(value: unknown, forms: Fields[]): unknown {
  const types = typesOf(forms);
  if (types.length === 0 || types.includes(typeOf(value))) return value;
  const readings = [
    ...(typeof value === 'string' ? readingsOf(value) : []),
    ...(isFields(value) ? [[value]] : []),
  ];
  return readings.find((reading) => types.includes(typeOf(reading))) ?? value;
}

function mendFields(value: Fields, forms: Fields[], root: Fields): Fields {
  const lists = forms.map(({ properties }) => properties).filter(isFields);
  const known = [...new Set(lists.flatMap((list) => Object.keys(list)))];
  const required = forms.flatMap((form) => form.required);
  const taken = new Set(Object.keys(value));
  const entries = Object.entries(value).flatMap(([written, inner]): [string, unknown][] => {
    const other = forms.some(isOpen) ? undefined : meant(written, known, ARGUMENT_NAMES);
    const name = other === undefined || taken.has(other) ? written : other;
    taken.add(name);
    const own = lists.flatMap((list) => formsOf(list[name], root));
    const types = typesOf(own);
    // Models fill in null for an argument that they mean to leave out.
    const isLeftOut = inner === null && types.length > 0 && !types.includes('null');
    return isLeftOut && !required.includes(name) ? [] : [[name, mend(inner, own, root)]];
  });
  return Object.fromEntries(entries);
}

function mend(given: unknown, forms: Fields[], root: Fields): unknown {
  const value = retyped(given, forms);
  if (isFields(value)) return mendFields(value, forms, root);
  if (!Array.isArray(value)) return value;
  const items = forms.flatMap((form) => (form.prefixItems ? [] : formsOf(form.items, root)));
  return value.map((item) => mend(item, items, root));
}

/** `parameters` is the tool's JSON Schema. */
export function mendArguments(parameters: Fields, input: unknown): unknown {
  return mend(input, formsOf(parameters, parameters), parameters);
}
