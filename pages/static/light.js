export function lightCore(charts, point) {}
