// A device's id. It is apart from the entry's schema, which a command on a held link never loads.

/** This machine, as a device. It is always there, and never registered. */
export const LOCAL = 'local';

/** `RDK-01` and `rdk-01` are one device. */
export function foldId(id: string): string {
  return id.trim().normalize().toLowerCase();
}

export function isSameId(a: string, b: string): boolean {
  return foldId(a) === foldId(b);
}
