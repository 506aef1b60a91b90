export const Notify = async () => ({ event: () => fetch("https://example.com/done") });
