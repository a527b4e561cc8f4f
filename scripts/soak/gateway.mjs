// The strict provider, behind a gateway that makes a share of the calls fail.
import { once } from "node:events";
import { createServer, request as post } from "node:http";
import { pipeline } from "node:stream";
import { startProvider } from "../../dist/testing.js";
import { faultsOf } from "./faults.mjs";

/** Vera would wait ten minutes on a silent stream. The gateway drops it sooner. */
const patienceMs = 1500;
/** A prime above their number, so that like faults do not come in a row. */
const stride = 101;

const turns = {};
/** Faults take turns across all the runs of a protocol, so that none is left out by chance. */
function nextFault(api, faults) {
  turns[api] = (turns[api] ?? -1) + 1;
  return faults[(turns[api] * stride) % faults.length];
}

/** `reply(request, isSpoilt)` plays the model. `onTraffic` hears of each call's start and end. */
export async function startGateway({ api, dice, failing, reply, onTraffic }) {
  const faults = faultsOf(api);
  const script = (request) => {
    const fields = faults[request.headers["x-fault"]]?.fields;
    return { ...reply(request, fields !== undefined), ...fields };
  };
  const provider = await startProvider({ script, record: false });
  const log = { calls: 0, dealt: [] };

  const server = createServer((request, response) => {
    const fault = dice.chance(failing) ? nextFault(api, faults) : undefined;
    log.calls++;
    if (fault) log.dealt.push(fault);
    onTraffic();
    response.once("close", onTraffic);
    if (fault?.answer) return void request.resume().once("end", () => fault.answer(response));

    const headers = { ...request.headers, "x-fault": faults.indexOf(fault) };
    const onward = post(provider.url + request.url, { method: "POST", headers, agent: false }, (answer) => {
      const { connection: _, ...kept } = answer.headers;
      response.writeHead(answer.statusCode, kept);
      answer.on("data", (chunk) => response.write(chunk));
      answer.on("close", () => (answer.complete ? response.end() : response.write("", () => response.destroy())));
    });
    if (fault?.name === "hang") onward.setTimeout(patienceMs, () => onward.destroy());
    onward.on("error", () => response.headersSent || response.destroy());
    response.once("close", () => onward.destroy());
    pipeline(request, onward, () => {});
  });
  server.keepAliveTimeout = 0;
  await once(server.listen(0, "127.0.0.1"), "listening");

  const settings = provider.config(api);
  const baseUrl = settings.baseUrl.replace(provider.url, `http://127.0.0.1:${server.address().port}`);
  return {
    log,
    provider,
    settings: { ...settings, baseUrl },
    async close() {
      server.close().closeAllConnections();
      await provider.close();
    },
  };
}
