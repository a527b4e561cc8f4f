import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { onTestFinished } from "vitest";

/** A protobuf message as a function from a field's number to its values. */
function message(bytes) {
  const fields = [];
  let at = 0;
  function varint() {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      value += (bytes[at] & 127) * scale;
      if (bytes[at++] < 128) return value;
    }
  }
  while (at < bytes.length) {
    const tag = varint();
    const size = { 0: () => undefined, 1: () => 8, 2: varint, 5: () => 4 }[tag & 7]();
    fields.push([tag >> 3, size === undefined ? varint() : bytes.subarray(at, at + size)]);
    at += size ?? 0;
  }
  return (wanted) => fields.flatMap(([number, value]) => (number === wanted ? [value] : []));
}

/** The parts of an ExportTraceServiceRequest that the tests read, in the shape of its JSON form. */
function fromProtobuf(body) {
  const each = (parent, number, read) => parent(number).map((bytes) => read(message(bytes)));
  const attribute = (pair) => ({
    key: String(pair(1)[0]),
    value: each(pair, 2, (value) => ({ value: value(1)[0]?.toString() ?? value(3)[0] }))[0],
  });
  const span = (field) => ({
    traceId: field(1)[0].toString("hex"),
    spanId: field(2)[0].toString("hex"),
    parentSpanId: field(4)[0]?.toString("hex"),
    name: String(field(5)[0]),
    attributes: each(field, 9, attribute),
  });
  const resourceSpans = each(message(body), 1, (field) => ({
    resource: each(field, 1, (resource) => ({ attributes: each(resource, 1, attribute) }))[0],
    scopeSpans: each(field, 2, (scope) => ({ spans: each(scope, 2, span) })),
  }));
  return { resourceSpans };
}

const byKey = ({ attributes }) =>
  Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]]));

/** An OTLP/HTTP collector on loopback. `answer` takes the place of its usual answer. */
export async function startCollector(answer = (response) => response.end()) {
  const [requests, spans] = [[], []];
  const server = createServer(async (request, response) => {
    const { url, headers } = request;
    const sent = await buffer(request);
    const body = headers["content-encoding"] === "gzip" ? gunzipSync(sent) : sent;
    requests.push({ url, headers, body });
    const { resourceSpans } = headers["content-type"] === "application/json" ? JSON.parse(body) : fromProtobuf(body);
    for (const { resource, scopeSpans } of resourceSpans) {
      for (const { spanId: id, parentSpanId: parent, ...span } of scopeSpans.flatMap((scope) => scope.spans))
        spans.push({ ...span, id, parent, attributes: byKey(span), resource: byKey(resource) });
    }
    answer(response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => void server.close().closeAllConnections();
  onTestFinished(close);
  return { url: `http://127.0.0.1:${server.address().port}`, requests, spans, close };
}
