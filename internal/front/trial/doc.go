// Package trial tries a policy before it goes live.
//
// A [Row] is one check, apart from the exchange that made it. A [Ruling] is what a policy made of a check, and
// [Compare] says how two differ. On those stand the [Capture], which writes masked rows for guardrail eval, and the
// [Shadow], which puts each row to a candidate policy as it comes. The server feeds both when a request has ended:
//
//	watch := exchange.Watch()
//	... the request is answered ...
//	turn := trial.NewTurn(id, len(body), watch)
//	capture.Add(turn, file)
//	shadow.Add(turn, false)
//
// Neither Add waits or copies. Each has a bounded queue with one worker, and counts what it drops.
package trial
