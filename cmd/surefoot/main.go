// Command surefoot trains reinforcement-learning agents. Run it with no arguments for help.
package main

import "github.com/surefoot-rl/surefoot/cli"

func main() { cli.Main() }
