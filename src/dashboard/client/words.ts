import { dollars, duration } from "../../base/figures.ts";

export const price = (usd: number | null): string => (usd === null ? "–" : dollars(usd));

export const elapsed = (ms: number): string => (ms < 1000 ? `${Math.round(ms)}ms` : duration(ms));

export const counted = (count: number, noun: string): string =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const capital = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

const clock = new Intl.DateTimeFormat(undefined, { hour: "2-digit", minute: "2-digit" });
const seconds = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const day = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });
const dayAndYear = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });

export const timeOfDay = (at: number): string => seconds.format(at);

export function when(iso: string): string {
  const [then, now] = [new Date(iso), new Date()];
  if (then.getFullYear() !== now.getFullYear()) return dayAndYear.format(then);
  return `${then.toDateString() === now.toDateString() ? "Today" : day.format(then)}, ${clock.format(then)}`;
}
