// Package chain runs a policy's guards. Every front end reaches them through an [Exchange]: one version of the
// policy, and one set of counts and approvals, for all the checks of a turn.
//
// For a call to a model that is
//
//	x := version.Begin(run)
//	stop := x.Request(ctx, history) // tool results, input and trajectory; x.History is what may go on
//	x.Keep(ctx)                     // the model is called, so the request's counts stand
//	edits, stop := x.Reply(ctx, reply)
//	x.End(ctx, stop == nil)         // a reply that was refused spends nothing
//
// A single check is an exchange of one check. The loop over a stage's guards is check.chain, and check.outcome is
// the one place where a guard's result becomes an effect.
package chain
