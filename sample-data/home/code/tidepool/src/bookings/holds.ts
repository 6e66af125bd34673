export const SEAT_HOLD_MINUTES = 15;

export function holdExpiresAt(heldAt: Date): Date {
  return new Date(heldAt.getTime() + SEAT_HOLD_MINUTES * 60_000);
}
