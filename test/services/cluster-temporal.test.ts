import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect, createSecureServer } from "node:http2";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { findPrograms } from "../../scripts/cluster/servers.mjs";
import { lacksServers, team, useServers } from "../support/cluster.ts";
import { check, goal } from "../support/goal.ts";
import { lacks } from "../support/needs.ts";
import { scratch, writeFiles } from "../support/scratch.ts";

const key = "temporal-key-0123456789";

/** Temporal's dev server has no TLS and no keys, so this stands in front of it, and demands both and a client certificate. */
async function gateway(address) {
  const folder = scratch();
  const [cert, keyFile] = [join(folder, "cert.pem"), join(folder, "key.pem")];
  const extensions = ["subjectAltName=DNS:temporal.test", "basicConstraints=CA:FALSE"].flatMap((line) => [
    "-addext",
    line,
  ]);
  const request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=temporal.test", ...extensions];
  execFileSync("openssl", [...request, "-keyout", keyFile, "-out", cert], { stdio: "ignore" });
  const pem = readFileSync(cert);
  const server = createSecureServer({ cert: pem, key: readFileSync(keyFile), ca: pem, requestCert: true });
  const upstream = connect(`http://${address}`).on("error", () => {});
  const passed = new Set();
  server.on("stream", (stream, { ":scheme": _scheme, ...headers }) => {
    stream.on("error", () => {});
    if (headers.authorization !== `Bearer ${key}`)
      return stream.respond({ "content-type": "application/grpc", "grpc-status": "16" }, { endStream: true });
    passed.add(headers[":path"].split("/").at(-1));
    const { authorization, ...rest } = headers;
    const call = upstream.request(rest).on("error", () => stream.close());
    let trailers = {};
    call.on("trailers", (given) => (trailers = given));
    call.on("response", (given) => {
      if (stream.closed) return;
      const endStream = "grpc-status" in given;
      stream.respond(given, { endStream, waitForTrailers: !endStream });
      if (!endStream) call.pipe(stream.on("wantTrailers", () => stream.sendTrailers(trailers)));
    });
    stream.on("close", () => call.close()).pipe(call);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    upstream.destroy();
    server.close();
  });
  const env = {
    TEMPORAL_ADDRESS: `127.0.0.1:${server.address().port}`,
    TEMPORAL_NAMESPACE: "agents",
    TEMPORAL_API_KEY: key,
    TEMPORAL_TLS_SERVER_NAME: "temporal.test",
    TEMPORAL_TLS_SERVER_CA_CERT_PATH: cert,
    TEMPORAL_TLS_CLIENT_CERT_PATH: cert,
    TEMPORAL_TLS_CLIENT_KEY_PATH: keyFile,
  };
  return { env, passed };
}

describe.skipIf(lacksServers() || lacks("openssl"))("Temporal's own settings", () => {
  const servers = useServers();
  const temporal = (...args) =>
    execFileSync(findPrograms().temporal, [...args, "--address", servers.config.temporal, "--namespace", "agents"], {
      env: { HOME: scratch() },
      encoding: "utf8",
    });

  test("give the address, namespace, TLS and API key, to workers and submitters", async () => {
    temporal("operator", "namespace", "create");
    const { env, passed } = await gateway(servers.config.temporal);
    const t = await team(servers);
    const cluster = { ...t.cluster, temporal: undefined };
    writeFiles(t.env.HOME, { ".vera/config.json": JSON.stringify({ cluster }) });

    const refused = await t.startWorker({ config: { cluster }, env: { ...env, TEMPORAL_API_KEY: "wrong" } }).done;
    expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("Cannot use Temporal") });
    await t.worker({ config: { cluster }, env });
    const ran = await t.start(["run", goal, "--check", check, "--remote", "--json"], { env: { ...t.env, ...env } })
      .done;
    expect(ran.json.status).toBe("completed");
    expect(ran.stderr).not.toContain("Temporal");
    expect([...passed]).toEqual(expect.arrayContaining(["SignalWithStartWorkflowExecution", "PollActivityTaskQueue"]));
    expect(temporal("workflow", "describe", "-w", `vera-${ran.json.runId}`)).toContain("veraRun");
  });
});
