// Package raylab runs a real Ray cluster for the tests and the benchmark, on Linux.
//
// Left to itself, Ray asks cloud metadata addresses which provider it is on, and finds its own
// address by way of a public one. The lab starts it so that it does neither, and as a backstop
// keeps every process in network namespaces that have no route out.
package raylab
