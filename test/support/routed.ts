import { chatUser } from './chat.ts';

/** A user of the built binary whose model serves many runs, each by how its first message starts. */
export async function routedUser(scripts: Record<string, any[]>, files = {}) {
  const requests: Record<string, any[]> = Object.fromEntries(Object.keys(scripts).map((key) => [key, []]));
  function otherwise(body) {
    const first = body.messages.find(({ role }) => role === 'user').content;
    const key = Object.keys(scripts).find((start) => first.startsWith(start));
    if (key === undefined) throw new Error(`No script for: ${first}`);
    requests[key].push(body);
    return scripts[key].shift() ?? 'It is done.';
  }
  const user = await chatUser([], files, { otherwise });
  return { ...user, scripts, requests, sent: (key) => JSON.stringify(requests[key].at(-1).messages) };
}
