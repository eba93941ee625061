// Package procgroup ends a child process with all that it started. Where there are
// no process groups, it ends the child alone.
package procgroup
