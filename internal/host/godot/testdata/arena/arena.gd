# A game that is quick to learn, laid out as one that uses Godot RL Agents. Its classes parse only after an import.
# A life is four decisions, each worth up to 1. An archer points at a mark, and a scribe copies a sign.
#
#   --form=old      one space for all agents, and no policy names
#   --scribes=N     so many of the 16 agents are scribes
#   --life=N        a life is so many decisions
#   --pay=N         each is worth N, whatever it is. The parameter "pay" says the same
#   --eager=1       a reset sets done, and pays a fine, as the end of a life does
#   --spare=KEY     from the second life on, get_obs() has a key that it has not declared
#   --masks=1       a scribe's mask forbids one of the wrong letters, for which it is fined
#   --scripted=1    the marks and signs are the same after every reset, whatever the seed
#   --unlit=WHAT    with --disable-render-loop, a scribe's camera is black, or null, or has an error
#   --trouble=WHAT  nan, slip, error, stall, crash or hang, at step 6
#   --once=FILE     the trouble comes only if that file is not there yet
#   --ship=FILES    these exports take the Sync node's place. After three lives each, a report is printed
#   --ticks=N       the physics ticks in a second, and --spread=1 the exports' property
class_name Arena
extends Node

const AGENTS = 16

static var flags := {}

var returns := {}
var lives := {}


static func flag(key: String, otherwise := "") -> String:
	return flags.get(key, otherwise)


func _init():
	for argument in OS.get_cmdline_args():
		flags[argument.trim_prefix("--").get_slice("=", 0)] = argument.get_slice("=", 1)


func _ready():
	print("the arena has seed ", flag("env_seed"))
	Engine.physics_ticks_per_second = int(flag("ticks", "60"))
	for number in AGENTS:
		add_child(Agent.new(number))
	if flag("ship"):
		$Sync.free()
	for path in flag("ship").split(",", false):
		var player: Node = load(path).new()
		player.spread = flag("spread") != ""
		player.life_ended.connect(_on_life_ended)
		add_child(player)


func _on_life_ended(agent: Agent, total_reward: float):
	lives[agent] = lives.get(agent, 0) + 1
	if lives[agent] > 3:
		return
	returns.get_or_add(agent.policy_name, []).append(total_reward)
	if lives.size() == AGENTS and lives.values().min() == 3:
		var ticks := lives.keys().map(func(each): return each.ticks_of_actions)
		print("report ", JSON.stringify({"Returns": returns, "Ticks": ticks}, "", true, true))
		get_tree().quit()
