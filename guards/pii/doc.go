// Package pii finds personal details: those that have a format, and those that the words before them announce.
//
// The host searches for one pattern, which matches wherever a detail or a label may start. The guard reads only there,
// in one of three ways:
//
//	Call 5550143            A format. The digits are read first, and the nearest cue before them settles a doubt.
//	Passport no. X00000001  A label. A value with no format of its own is read after the words that announce it.
//	name,phone              A heading. A label in the first row of a table announces each cell below it.
//	Ana Ruiz,5550143
package pii
