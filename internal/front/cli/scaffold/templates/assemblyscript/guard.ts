import { Verdict, block, pass, request } from "./sdk/guardrail";

export function check(): Verdict {
  if (request.text().includes("CONFIDENTIAL")) {
    return block("the text is marked confidential");
  }
  return pass;
}
