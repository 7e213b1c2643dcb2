// Asks a person to approve a tool call whose amount is above config.ask_above, and blocks one above config.block_above.

import { Kind, Verdict, ask, block, config, pass, request } from "../../sdk/assemblyscript/guardrail";

let askAbove: f64;
let blockAbove: f64;

export function configure(): Verdict {
  if (config.get("ask_above").kind() != Kind.Number || config.get("block_above").kind() != Kind.Number || config.count() != 2) {
    return block("config needs two numbers, ask_above and block_above, and nothing else");
  }
  askAbove = config.get("ask_above").float();
  blockAbove = config.get("block_above").float();
  return pass;
}

export function check(): Verdict {
  const amount = request.tool().arguments.get("amount").float(-1);
  if (amount < 0) return block("the amount is missing, negative or not a number");
  if (amount > blockAbove) return block("the amount is above the limit");
  if (amount > askAbove) return ask("the amount needs approval");
  return pass;
}
