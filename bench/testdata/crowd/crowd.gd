# Has policy.gd play some agents, and prints the milliseconds that each frame took, from the very first.
# Its arguments are the number of agents, and --spread, --camera or --loops.
extends Node

const FRAMES = 120

var frames := []
var began := 0


class Controller:
	extends Node
	var obs := {}

	func get_obs():
		return obs

	func set_action(_action):
		pass

	func get_done():
		return false

	func set_heuristic(_who):
		pass


# The same layers as a programmer would first write them, with no checks and no normaliser.
class PlainLoops:
	extends Node
	var weights := PackedFloat32Array()

	func _init():
		for i in 64 * 64:
			weights.append(randfn(0, 0.1))

	func _physics_process(_delta):
		if Engine.get_physics_frames() % 8 == 0:
			for agent in get_tree().get_nodes_in_group("AGENT"):
				agent.set_action(layer(layer(layer(PackedFloat32Array(agent.get_obs().obs), 64), 64), 4))

	func layer(x: PackedFloat32Array, width: int) -> PackedFloat32Array:
		var y := PackedFloat32Array()
		var at := 0
		for i in width:
			var sum := 0.0
			for value in x:
				sum += value * weights[at]
				at += 1
			y.append(tanh(sum))
		return y


func _ready():
	var arguments := OS.get_cmdline_user_args()
	for i in int(arguments[0]):
		var agent := Controller.new()
		if "--camera" in arguments:
			agent.obs.camera_2d = Crypto.new().generate_random_bytes(36 * 36 * 3).hex_encode()
		else:
			agent.obs.obs = range(32).map(func(_i): return randfn(0, 1))
		agent.add_to_group("AGENT")
		add_child(agent)
	var player: Node = PlainLoops.new() if "--loops" in arguments else load("res://policy.gd").new()
	player.set("spread", "--spread" in arguments)
	add_child(player)


func _physics_process(_delta):
	var now := Time.get_ticks_usec()
	if began:
		frames.append((now - began) / 1000.0)
	began = now
	if frames.size() == FRAMES:
		print(JSON.stringify(frames))
		get_tree().quit()
