// What happens without the user: a job ends, or another run writes.
import { jobsOf, refreshJobs, type NamedJob } from '../app/chat/jobs.ts';
import { peerMail, type PeerMail } from '../app/chat/mail.ts';
import type { Session } from './session.ts';
import { jobEndView, mailView } from './views/background.ts';

const LOOK_EVERY_MS = 500;
const ASK_BOARDS_EVERY_MS = 3000;

export class Background {
  /** The message that /reply answers. */
  lastMail: PeerMail | undefined;
  readonly #session: Session;
  readonly #shownMail = new Set<string>();
  readonly #shownEnds = new WeakSet<NamedJob['job']>();
  readonly #timer = setInterval(() => this.look(), LOOK_EVERY_MS).unref();
  #askedAt = 0;

  constructor(session: Session) {
    this.#session = session;
  }

  /** Shows what is new. Each thing is shown once. */
  look(): void {
    this.lookForMail();
    for (const named of jobsOf(this.#session)) {
      const { job } = named;
      if (!job.end || this.#shownEnds.has(job)) continue;
      this.#shownEnds.add(job);
      // Whoever stopped it has said so.
      if (!job.end.text.startsWith('stopped')) this.#session.show(jobEndView(named));
      this.#session.screen.refresh();
    }
    if (performance.now() - this.#askedAt < ASK_BOARDS_EVERY_MS) return;
    this.#askedAt = Infinity;
    void refreshJobs(this.#session).then(() => (this.#askedAt = performance.now()));
  }

  close(): void {
    clearInterval(this.#timer);
  }

  lookForMail(): void {
    const session = this.#session;
    let waiting: PeerMail[];
    try {
      waiting = peerMail(session);
    } catch {
      // The conversation reports a damaged message when it reads it. Here that would repeat without end.
      return;
    }
    for (const mail of waiting.filter(({ id }) => !this.#shownMail.has(id))) {
      this.#shownMail.add(mail.id);
      this.lastMail = mail;
      session.show(mailView(mail));
      if (!session.work) session.ring();
    }
  }
}
