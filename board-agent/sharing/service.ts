// The Sharing service of proto/sharing.proto.
import { refuse } from '../../shared/error.ts';
import { Sharing, type Visitor } from '../../shared/sharing.ts';
import { streaming, unary, type Context, type Route } from '../routes.ts';
import { intruded, released, taken } from './record.ts';

const LONGEST_TEXT = 200;

function known(by: Visitor | null): Visitor {
  if (!by?.key) refuse('The call does not say who makes it.');
  return { ...by, name: by.name.slice(0, LONGEST_TEXT) };
}

export function sharingRoutes({ jobs }: Context): Route[] {
  const { book } = jobs.reservations;
  // After a reboot this goes on counting, and shows the reservation to other logins again.
  void book.look();
  return [
    unary(Sharing.Look, ({ by }) => book.look(by)),
    streaming(Sharing.Follow, ({ by }, signal) => book.follow(by, signal)),
    unary(Sharing.Take, ({ by, forMs, note, breaks }) => {
      if (!(forMs > 0 && Number.isFinite(forMs))) refuse('A reservation needs a length above 0.');
      const wish = { forMs, note: note.slice(0, LONGEST_TEXT), breaks };
      return book.change(known(by), (record) => taken(record, known(by), wish));
    }),
    unary(Sharing.Release, ({ by, breaks }) =>
      book.change(known(by), (record) => released(record, known(by), breaks)),
    ),
    unary(Sharing.Intrude, ({ by, kind }) =>
      book.change(known(by), (record) => intruded(record, known(by), kind)),
    ),
  ];
}
