/** After start-up a terminal interface takes a while to listen, and the servers to answer. A toast replaces the one before. */
export const TOAST_DELAYS_MS = [1000, 3000, 7000];
export const TOAST_MS = 15_000;
