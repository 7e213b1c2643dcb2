// Package script runs a script or a rule on an interpreter, which is an ordinary guard that takes the script as its
// config. The interpreters are in guards/modules. The host adds two things.
//
// # Thousands of scripts
//
// An instance of Starlark and its snapshot take megabytes, so a script has its own only while it is ready:
//
//	ready     it has a pool, like any guard. A minute or two without a check puts it to rest
//	resting   it is only its source. A check makes it ready again, in milliseconds
//	visiting  it is resting, many others are ready, and it is light, as a rule is. Each check then
//	          borrows a blank instance, which compiles the script and is restored afterwards
//
// # Exceptions
//
// An exception's message may quote checked text. So an interpreter fails with only the file and the line, and leaves
// the message in the detail "exception", of which this package adds what is safe.
package script
