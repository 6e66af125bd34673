export const SEAT_HOLD_MINUTES = 10;

export function holdExpiresAt(heldAt: Date): Date {
  return new Date(heldAt.getTime() + SEAT_HOLD_MINUTES * 60_000);
}
