// Package envs is the parent of the built-in worlds. Each is written against package env alone,
// as a user's would be.
package envs
