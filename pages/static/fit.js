export const fitted = layout => layout;
export function thinOut(plot) {}
