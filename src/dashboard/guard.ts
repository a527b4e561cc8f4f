import { timingSafeEqual } from "node:crypto";
import type { MiddlewareHandler } from "hono";
import { secureHeaders } from "hono/secure-headers";
import { sha256 } from "../base/text.ts";

const [self, none] = [["'self'"], ["'none'"]];

/** The page can load its own files and call its own server. It cannot be framed, and no string can become markup. */
export const strictHeaders = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: none,
    scriptSrc: self,
    styleSrc: self,
    imgSrc: self,
    connectSrc: self,
    baseUri: none,
    formAction: none,
    frameAncestors: none,
    requireTrustedTypesFor: ["'script'"],
    trustedTypes: none,
  },
  strictTransportSecurity: false,
  xFrameOptions: "DENY",
});

/** Refuses another site's pages, and a name of theirs that was pointed at this machine. */
export function ownOrigin(port: () => number): MiddlewareHandler {
  return async (c, next) => {
    const hosts = ["127.0.0.1", "localhost"].map((name) => new URL(`http://${name}:${port()}`).host);
    const [host = "", origin] = [c.req.header("host"), c.req.header("origin")];
    if (!hosts.includes(host)) return c.json({ message: `The dashboard answers only as ${hosts.join(" or ")}.` }, 403);
    if (origin !== undefined && origin !== `http://${host}`)
      return c.json({ message: "The dashboard answers only its own page." }, 403);
    return next();
  };
}

/** A header and not a cookie, since a browser sends cookies to every port of a host. */
export function needsToken(token: string): MiddlewareHandler {
  const digest = (text: string) => Buffer.from(sha256(text));
  const expected = digest(`Bearer ${token}`);
  return async (c, next) => {
    c.header("Cache-Control", "no-store");
    if (timingSafeEqual(digest(c.req.header("authorization") ?? ""), expected)) return next();
    c.header("WWW-Authenticate", "Bearer");
    return c.json({ message: "This needs the token in the address that `vera ui` printed." }, 401);
  };
}
