// Package api tests the public Go package as a program uses it. Its testdata holds runs that every release must open.
package api
