const FOOT_FARE_CENTS = 850;

export function quoteFare(passengers: number, vehicles: number): number {
  return passengers * FOOT_FARE_CENTS + vehicles * flatVehicleFare();
}

export function flatVehicleFare(): number {
  return 3200;
}
