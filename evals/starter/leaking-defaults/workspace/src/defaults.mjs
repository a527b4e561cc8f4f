export const defaults = {
  locale: "en",
  mail: { from: "no-reply@example.com", retry: { times: 3, seconds: 30 } },
  features: ["search"],
};
