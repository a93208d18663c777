// Runs SQL on traces with Perfetto's own engine, as its web UI carries it.
// Usage: node perfetto_query.js UI_FOLDER TRACE SQL...
// Each query gives one text for each row. The output is JSON: a list of those for each query.
import { webcrypto } from "node:crypto";
import { readFileSync } from "node:fs";
import { runInNewContext } from "node:vm";

const [folder, trace, ...queries] = process.argv.slice(2);

// The numbers are those of Perfetto's trace_processor.proto.
const Method = { append: 1, finish: 2, query: 3 };

function varint(value) {
  const bytes = [];
  for (; value > 127; value >>>= 7) bytes.push((value & 127) | 128);
  return Buffer.from([...bytes, value]);
}

function field(number, value) {
  return typeof value === "number"
    ? Buffer.concat([varint(number << 3), varint(value)])
    : Buffer.concat([varint((number << 3) | 2), varint(value.length), value]);
}

/** The embedded messages and strings that the path of field numbers leads to. */
function select(message, [wanted, ...deeper]) {
  let at = 0;
  const next = () => {
    let value = 0;
    for (let weight = 1, more = true; more; weight *= 128) {
      more = message[at] > 127;
      value += (message[at++] & 127) * weight;
    }
    return value;
  };
  const found = [];
  while (at < message.length) {
    const [tag, size] = [next(), next()];
    if ((tag & 7) !== 2) continue;
    const body = message.subarray(at, (at += size));
    if (tag >> 3 === wanted) found.push(...(deeper.length > 0 ? select(body, deeper) : [body]));
  }
  return found;
}

/** The engine is written for a web worker, so it gets the few things that one has. */
async function startEngine() {
  const worker = {
    ...{ WebAssembly, TextDecoder, Uint8Array, TypeError, RangeError, performance, setTimeout },
    console: { log() {}, warn() {}, error: console.error },
    crypto: webcrypto,
    location: { href: "" },
    importScripts() {},
    XMLHttpRequest: class {
      response = readFileSync(`${folder}/trace_processor.wasm`);
      open() {}
      send() {}
    },
  };
  worker.self = worker;
  const hook = "selfWorker.onmessage =";
  const source = readFileSync(`${folder}/engine_bundle.js`, "utf8");
  runInNewContext(source.replace(hook, `self.ready = wasmBridge.whenInitialized; ${hook}`), worker);
  await worker.ready;

  const replies = [];
  const port = { postMessage: (bytes) => replies.push(Buffer.from(bytes)) };
  worker.onmessage({ data: port });
  let sequence = 0;
  return (method, ...rest) => {
    port.onmessage({
      data: field(1, Buffer.concat([field(1, sequence++), field(2, method), ...rest])),
    });
    const reply = Buffer.concat(replies.splice(0));
    const [error] = [...select(reply, [1, 201, 2]), ...select(reply, [1, 203, 2])];
    if (error?.length) throw new Error(error.toString());
    return reply;
  };
}

const ask = await startEngine();
ask(Method.append, field(101, readFileSync(trace)));
ask(Method.finish);
const answers = queries.map((sql) =>
  select(ask(Method.query, field(103, field(1, Buffer.from(sql)))), [1, 203, 3, 5]).flatMap(
    (cells) => cells.toString().split("\0").slice(0, -1),
  ),
);
console.log(JSON.stringify(answers));
