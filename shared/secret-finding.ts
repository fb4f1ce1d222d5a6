// Which parts of a user's commands and variables are secrets, going by their names and shapes.
import { SECRET_MASK } from './masks.ts';

/** A board's factory password is often its user name; masking that would garble every path. */
const SHORTEST_MASKED = 8;

/** What people give a server that checks no key. Masking these would garble ordinary text. */
const PLACEHOLDER = /^(anything|whatever|placeholder|password|lm-?studio|not[-_]?(needed|required|used))$/i;

const SECRET_NAME =
  /(token|secret|passw(or)?d|passphrase|credentials?|authorization|(api|access|private|licen[cs]e|stream)[-_]?key|(^|[-_])(pass|auth|psk)|[-_]pwd?)([-_]|\d*$)/i;
/** In lower case, `key` is more often what a list is sorted by. */
const KEY_NAME = /(^|_)KEY\d*$/;
const ABOUT_A_SECRET =
  /[-_](file|path|dir|url|uri|id|name|user|type|mode|method|env|limit|count|length|size)$/i;
const SWITCH = /^(.{0,3}|true|false|none|null|auto|enabled?|disabled?|optional|required|[-$].*)$/is;
/** Base64 can begin with a slash too, and then has no dot, and has digits among its capitals. */
const PATH = /^(~|\.{1,2})\/|^\/(?!(?=.*\d)(?=.*[A-Z])[\w+/=]{30,}$)/;

const ASSIGNMENT =
  /(?<![\w-])(?:(?<name>[\w-]{1,64}):?=|(?<flag>--[\w-]{1,64})[ \t]+)(?<value>'[^']*'|"[^"]*"|[^\s'"&;|)]+)/g;
const URL_LOGIN = /:\/\/[^\s/:@'"]{0,200}:([^\s/'"]{1,200})@/g;
/** Where a password stands with no telling name: `curl -u`, `sshpass -p`, a camera's `&pwd=`, and a request's headers. */
const PLACES = [
  /\bcurl\b[^\n|;&]{0,500}? (?<within>(?:-[a-zA-Z]{0,8}u ?|--(?:proxy-)?user[ =])['"]?[^\s:'"]{1,200}:(?<value>[^\s'";&|)]+))/g,
  /\b(?<within>sshpass +-p *['"]?(?<value>(?<=')[^']+|(?<=")[^"]+|[^\s'";&|)]+))/g,
  /\b(?<within>mosquitto_[ps]ub\b[^\n|;&]{0,500}? -P +['"]?(?<value>[^\s'";&|)]+))/g,
  /(?<within>[?&]pwd=(?<value>[^\s'"&;|)]+))/gi,
  /\b(?<within>(?:Authorization: *(?:Basic|Token) +|(?:Api-?Key|(?:Auth|Private|Access)-Token): *)(?<value>[\w.~+/=-]{8,}))/gi,
];
const TOKEN =
  /\b(?:hf_|gh[pousr]_|github_pat_|glpat-|sk-|xox[abp]-|AKIA)(?=[\w-]*[A-Z\d])[\w-]{16,}|(?<=\bBearer )[\w.~+/=-]{8,}/g;

export const isMaskable = (value: string): boolean =>
  value.length >= SHORTEST_MASKED && !PLACEHOLDER.test(value);

/** False for what only switches something on, or says where a secret is. */
export const couldBeSecret = (value: string): boolean =>
  !SWITCH.test(value) && !PATH.test(value) && !value.includes(SECRET_MASK);

export const isSecretName = (name: string): boolean =>
  (SECRET_NAME.test(name) || KEY_NAME.test(name)) && !ABOUT_A_SECRET.test(name);

/** A secret, with the text around it that marks it as one. A short one is masked only there. */
export interface Sighting {
  value: string;
  within: string;
}

export function* secretsInText(text: string): Generator<Sighting> {
  const assignments = new RegExp(ASSIGNMENT);
  for (let match; (match = assignments.exec(text));) {
    const { name = '', flag = '', value: written = '' } = match.groups ?? {};
    const value = written.replace(/^(['"])(.*)\1$/s, '$2');
    if (isSecretName(name + flag) && couldBeSecret(value)) yield { value, within: match[0] };
    // The value may hold an assignment of its own, as `--env TOKEN=…` and a URL's query do.
    else assignments.lastIndex -= written.length;
  }
  for (const [within, value = ''] of text.matchAll(URL_LOGIN)) {
    if (!value.startsWith('$') && value !== SECRET_MASK) yield { value, within };
  }
  for (const { groups } of PLACES.flatMap((place) => [...text.matchAll(place)])) {
    const { value = '', within = '' } = groups ?? {};
    if (couldBeSecret(value)) yield { value, within };
  }
  for (const [value] of text.matchAll(TOKEN)) yield { value, within: value };
}

export function* secretsInVariables(variables: Record<string, string>): Generator<Sighting> {
  for (const [name, value] of Object.entries(variables)) {
    if (isSecretName(name) && couldBeSecret(value)) yield { value, within: `${name}=${value}` };
    yield* secretsInText(value);
  }
}

/** As it is, and as JSON, a URL and a shell write it. A key of several lines is logged line by line. */
export function formsOf(value: string): string[] {
  const lines = value.split(/\r?\n/).filter((line) => line.length >= 2 * SHORTEST_MASKED);
  const inUrl = encodeURIComponent(value.replaceAll(/\p{Surrogate}/gu, ''));
  const forms = [
    value,
    value.trim(),
    JSON.stringify(value).slice(1, -1),
    inUrl,
    value.replaceAll("'", `'\\''`),
  ];
  return [...forms, ...lines.filter((line) => !line.startsWith('-----'))].filter(isMaskable);
}

/** `needed` is text that must stay readable, such as a criterion. What occurs in it is masked only in its place. */
export function masksFor(sightings: Iterable<Sighting>, needed = ''): Map<string, string> {
  const masks = new Map<string, string>();
  for (const { value, within } of sightings) {
    const at = within.lastIndexOf(value);
    const mask = within.slice(0, at) + SECRET_MASK + within.slice(at + value.length);
    if (!needed.includes(within)) masks.set(within, mask);
    if (!isMaskable(value) || needed.includes(value)) continue;
    for (const form of formsOf(value)) masks.set(form, SECRET_MASK);
  }
  return masks;
}
