// Times @openai/guardrails for the driver. Usage: run.cjs RULES; process.go describes the lines that follow.
"use strict";

const net = require("node:net");
const readline = require("node:readline");

/** @typedef {{keywords: string[], entities: string[]}} Rules */
/** @typedef {{texts?: string[], count: number, laps: number, budget: number}} Order */

// Every client in Node, fetch included, connects through this.
net.Socket.prototype.connect = () => {
  console.error("it does not run offline: it tried to connect");
  process.exit(1);
};

const { instantiateGuardrails } = require("@openai/guardrails");

/** @returns {Promise<void>} */
async function main() {
  /** @type {Rules} */
  const rules = JSON.parse(process.argv[2]);
  // runGuardrails would validate the bundle again for each text. The package's own clients instantiate it once.
  const checks = await instantiateGuardrails({
    guardrails: [
      { name: "Contains PII", config: { entities: rules.entities, block: true, detect_encoded_pii: false } },
      { name: "Secret Keys", config: { threshold: "balanced" } },
      { name: "Keyword Filter", config: { keywords: rules.keywords } },
    ],
  });

  /** @type {string[]} */
  let texts = [];
  for await (const line of readline.createInterface({ input: process.stdin })) {
    /** @type {Order} */
    const order = JSON.parse(line);
    texts = order.texts ?? texts;
    const batch = Array.from({ length: order.count * order.laps }, (_, i) => texts[i % order.count]);
    /** @type {boolean[]} */
    const flagged = [];
    const start = performance.now();
    for (const text of batch) {
      let tripped = false;
      for (const check of checks) {
        tripped = (await check.run({}, text)).tripwireTriggered || tripped;
      }
      flagged.push(tripped);
      if (order.budget > 0 && performance.now() - start > order.budget * 1000) {
        break;
      }
    }
    console.log(JSON.stringify({ seconds: (performance.now() - start) / 1000, flagged }));
  }
}

main().catch((error) => {
  console.error(String(error));
  process.exit(1);
});
