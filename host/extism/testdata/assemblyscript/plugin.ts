// A plug-in that blocks a request holding the configured word.
import { Config, Host } from "@extism/as-pdk";

export function check(): i32 {
  const word = Config.get("word");
  const found = word !== null && Host.inputString().includes(word);
  Host.outputString(found ? '"a listed word"' : "false");
  return 0;
}
