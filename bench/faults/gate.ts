// Holds the work at a case's moment, so that the fault strikes there however busy the machine is.
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Plan } from './plan.ts';
import type { Rig } from './rig.ts';

/** The size of the file that each case uploads, and of the one that a check may capture. */
export const PAYLOAD_BYTES = 800_000;

/** For scripts on the board: `at MOMENT` says that it has come, and `held MOMENT` also waits there. */
export const GATE_SCRIPT = `
exec 3<> <(:)
nap() { read -r -t "$1" -u 3 || true; }
at() { [ -e "$HOME/gate/$1" ] && : > "$HOME/gate/reached"; }
held() { at "$1" || return 0; until [ -e "$HOME/gate/released" ]; do nap 0.02; done; }
`;

export class Gate {
  readonly #rig: Rig;
  readonly #plan: Plan;
  readonly #folder: string;

  constructor(rig: Rig, plan: Plan) {
    this.#rig = rig;
    this.#plan = plan;
    this.#folder = join(rig.board.home, 'gate');
    rmSync(this.#folder, { recursive: true, force: true });
    mkdirSync(this.#folder);
  }

  get isReached(): boolean {
    return existsSync(this.path('reached'));
  }

  get isReleased(): boolean {
    return existsSync(this.path('released'));
  }

  /** It is on this machine's own disk, which no fault fills. */
  path(name: string): string {
    return join(this.#folder, name);
  }

  arm(): void {
    const { moment, draw } = this.#plan;
    const { cable } = this.#rig.board;
    const reach = (): void => this.mark('reached');
    const midway = draw('bytes', 100_000, PAYLOAD_BYTES / 2);
    if (moment === 'login') void cable.stallAfter('sentBytes', draw('bytes', 1, 1000)).then(reach);
    else if (['install', 'upload', 'delta', 'resume'].includes(moment))
      void cable.stallAfter('sentBytes', midway).then(reach);
    else if (moment === 'collect') void cable.stallAfter('receivedBytes', midway).then(reach);
    else this.mark(moment);
  }

  mark(name: string): void {
    writeFileSync(this.path(name), '');
  }
}
