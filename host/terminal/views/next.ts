const SLASH_FORMS: [RegExp, string][] = [
  [/\bmoss (?:task resume|goal --resume|resume(?= \d))/g, '/goal resume'],
  [/\bmoss --resume/g, '/resume'],
  [/\bmoss evolve\b/g, '/developer'],
  [/\bmoss device\b/g, '/devices'],
  [/\bmoss (goal|check|ship|runs|setup|init|trust|permissions|mcp|review)\b/g, '/$1'],
];

/** Advice that was written for a shell, in the words that work here. */
export function inSession(advice: string): string {
  return SLASH_FORMS.reduce((text, [shell, slash]) => text.replaceAll(shell, slash), advice);
}
