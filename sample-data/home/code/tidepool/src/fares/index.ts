const FOOT_FARE_CENTS = 850;

export function quoteFare(passengers: number, vehicleLengths: number[]): number {
  return vehicleLengths.reduce((sum, metres) => sum + vehicleFareByLength(metres), passengers * FOOT_FARE_CENTS);
}

export function vehicleFareByLength(metres: number): number {
  return Math.ceil(metres) * 700;
}
