# The game's side of Godot RL Agents' protocol, for Godot 3, around a task that is quick to learn.
# A life is four decisions, each worth up to 1. An archer points at a mark, and a scribe copies a sign.
#
#   --form=old      one space for all agents, and no policy names
#   --scribes=N     so many of the 16 agents are scribes
#   --life=N        a life is so many decisions
#   --pay=N         each is worth N, whatever it is. A reset's parameter "pay" says the same
#   --eager=1       a reset sets done, and pays a fine, as the end of a life does
#   --spare=KEY     from the second life on, get_obs() has a key that it has not declared
#   --unlit=WHAT    with --headless, a scribe's camera is black, or null, or has an error as in Godot 4
#   --trouble=WHAT  nan, slip, error, stall, crash or hang, at step 6
#   --once=FILE     the trouble comes only if that file is not there yet
extends Node

const AGENTS = 16
const ARCHER = [
	{"mark": {"space": "box", "size": [2]}},
	{"aim": {"action_type": "continuous", "size": 2}},
]
const SCRIBE = [
	{"sign": {"space": "discrete", "size": 3}, "view_2d": {"space": "box", "size": [3, 2, 4]}},
	{"letter": {"action_type": "discrete", "size": 3}},
]

var flags = {
	"port": "11008", "env_seed": "1", "form": "new", "scribes": "0", "life": "4",
	"pay": "", "eager": "", "spare": "", "unlit": "", "trouble": "", "once": "",
}
var peer = StreamPeerTCP.new()
var seen = []
var age = 0
var steps = 0
# As in the plugin, these last until they are read or cleared.
var done = false
var reward = 0


func _ready():
	for argument in OS.get_cmdline_args():
		var parts = argument.trim_prefix("--").split("=")
		if parts.size() == 2:
			flags[parts[0]] = parts[1]
	seed(int(flags.env_seed))
	print("the arena has seed ", flags.env_seed)
	peer.connect_to_host("127.0.0.1", int(flags.port))
	while peer.get_status() == StreamPeerTCP.STATUS_CONNECTING:
		OS.delay_msec(1)
	peer.set_no_delay(true)


func _physics_process(_delta):
	var head = peer.get_data(4)
	if head[0] != OK:
		get_tree().quit()
		return
	var order = parse_json(peer.get_string(head[1][0] + 256 * head[1][1]))
	match order.type:
		"env_info":
			answer(describe())
		"reset":
			age = 0
			if flags.eager:
				done = true
				reward -= 100
			var reply = {"type": "reset", "obs": deal()}
			if order.has("parameters"):  # as sdk/godot/surefoot_sync.gd does
				flags.pay = str(order.parameters.get("pay", ""))
				reply.asked_for = ["pay"]
			answer(reply)
		"call":
			answer({"type": "call", "returns": [call(order.method)]})
		"action":
			var reply = play(order.action)
			if reply:
				answer(reply)
		"close":
			print("the arena was closed")
			get_tree().quit()


func answer(message):
	peer.put_string(to_json(message))


func set_done_false():
	done = false


func zero_reward():
	reward = 0


func is_scribe(agent):
	return agent < int(flags.scribes)


func describe():
	var info = {"type": "env_info", "n_agents": AGENTS, "observation_space": ARCHER[0], "action_space": ARCHER[1]}
	if flags.form == "new":
		for key in ["observation_space", "action_space", "agent_policy_names"]:
			info[key] = []
		for agent in AGENTS:
			var spaces = SCRIBE if is_scribe(agent) else ARCHER
			info.observation_space.append(spaces[0])
			info.action_space.append(spaces[1])
			info.agent_policy_names.append("scribe" if is_scribe(agent) else "archer")
	return info


func deal():
	seen = []
	for agent in AGENTS:
		if is_scribe(agent):
			seen.append({"sign": randi() % 3, "view_2d": film()})
		else:
			seen.append({"mark": [rand_range(-800, 800), rand_range(-800, 800)]})
		if flags.spare and steps >= int(flags.life):
			seen[agent][flags.spare] = [1, 2, 3]
	return seen


func film():
	if not flags.unlit or not "--headless" in OS.get_cmdline_args():
		return "00ff80".repeat(8)
	if flags.unlit == "error":
		return look_past_the_end()
	return "000000".repeat(8) if flags.unlit == "black" else null


func play(actions):
	var reply = {"type": "step", "reward": [], "done": []}
	age = (age + 1) % int(flags.life)
	for agent in AGENTS:
		if flags.pay:
			reply.reward.append(float(flags.pay))
		elif is_scribe(agent):
			reply.reward.append(float(int(actions[agent].letter) == seen[agent]["sign"]))
		else:
			var mark = Vector2(seen[agent].mark[0], seen[agent].mark[1]) / 1000
			reply.reward.append(1 - mark.distance_to(Vector2(actions[agent].aim[0], actions[agent].aim[1])))
		reply.reward[agent] += reward
		reply.done.append(done or age == 0)
	set_done_false()
	zero_reward()
	reply.obs = deal()
	steps += 1
	if steps == 6 and flags.trouble and is_first_time():
		make_trouble()
		if flags.trouble == "error":
			reply.reward[3] = look_past_the_end()
		elif flags.trouble == "stall":
			return look_past_the_end()
	return reply


func look_past_the_end():
	return seen[AGENTS]


func is_first_time():
	var file = File.new()
	return not flags.once or (not file.file_exists(flags.once) and file.open(flags.once, File.WRITE) == OK)


func make_trouble():
	printerr("the arena is in trouble")
	match flags.trouble:
		"nan":
			seen[9].mark[1] = NAN
		"slip":
			look_past_the_end()
		"crash":
			OS.kill(OS.get_process_id())
		"hang":
			OS.delay_msec(600000)
