// An agent's extensions: read once, so that nothing the model does to the folders changes them.
import type { Settings } from '../../config/settings.ts';
import { type Additions, extend, type Setting } from '../../extensions/extend.ts';
import { HOOK_EVENTS, matches } from '../../extensions/hooks/hook.ts';
import { loadExtensions, loadHooks } from '../../extensions/load.ts';
import { embedderFor } from '../../extensions/memory/embeddings.ts';
import { userMemory, workspaceMemory } from '../../extensions/memory/folder.ts';
import { recallFor } from '../../extensions/memory/recall.ts';
import type { MemorySource } from '../../extensions/memory/store.ts';
import type { Extensions, Plugin } from '../../extensions/plugin.ts';
import type { Run } from '../../ledger/run.ts';
import { hookHost } from './hook-shell.ts';
import { HookSession } from '../../extensions/hooks/session.ts';

export { HOOK_EVENTS };

/** Throws if a hook's matcher is not a valid pattern. */
export const tryMatcher = (matcher: string | undefined): void => void matches(matcher, '');

export interface ExtensionOptions {
  plugins?: Plugin[];
  /** In place of the user's and the workspace's folders. */
  memory?: MemorySource;
  /** Gets what hooks report once their run has ended. */
  onWarning?: (text: string) => void;
}

/** A session outlasts its agent, which is made anew when the user picks another model. */
const sessions = new WeakMap<Run, HookSession>();

export class Extender {
  readonly #settings: Settings;
  readonly #options: ExtensionOptions;
  readonly #plugins: Plugin[];
  readonly #declaredHooks: Extensions['hooks'];
  #loaded: Promise<Extensions> | undefined;

  /** Throws if a hook is not valid. */
  constructor(settings: Settings, options: ExtensionOptions) {
    this.#settings = settings;
    this.#options = options;
    this.#plugins = [...(options.plugins ?? [])];
    this.#declaredHooks = loadHooks(settings, []);
  }

  use(plugin: Plugin): void {
    this.#plugins.push(plugin);
    this.#loaded = undefined;
  }

  extensions(): Promise<Extensions> {
    return (this.#loaded ??= this.#load());
  }

  attend(run: Run): () => Promise<void> {
    const session = this.#sessionOf(run);
    return () => session.settled();
  }

  #sessionOf(run: Run): HookSession {
    const hooks = [...this.#plugins.flatMap((plugin) => plugin.hooks ?? []), ...this.#declaredHooks];
    const session =
      sessions.get(run) ?? new HookSession(run, hookHost(this.#settings, hooks, this.#options.onWarning));
    sessions.set(run, session);
    return session;
  }

  async additionsFor(run: Run, setting: Omit<Setting, 'session' | 'recall'>): Promise<Additions> {
    const recall = await recallFor(run, this.#stores([]), embedderFor(this.#settings), setting.signal);
    return extend(await this.extensions(), { ...setting, session: this.#sessionOf(run), recall });
  }

  #stores(problems: string[]): MemorySource[] {
    const { memory } = this.#options;
    return memory ? [memory] : [userMemory(problems), workspaceMemory(this.#settings.workspace, problems)];
  }

  async #load(): Promise<Extensions> {
    const extensions = await loadExtensions(this.#settings, this.#plugins);
    for (const store of this.#stores(extensions.problems)) await store.list();
    return extensions;
  }
}
