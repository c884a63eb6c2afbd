# This is not the plugin. It is the tests' own Sync node, which speaks the plugin's protocol, and has the members
# that surefoot_sync.gd builds on.
extends Node

@export var action_repeat := 8

var peer := StreamPeerTCP.new()
var agents: Array
var ticks_left := 0
var reply_due := ""


func _ready():
	await get_parent().ready
	agents = get_tree().get_nodes_in_group("AGENT")
	peer.connect_to_host("127.0.0.1", int(Arena.flag("port", "11008")))
	while peer.get_status() == StreamPeerTCP.STATUS_CONNECTING:
		OS.delay_msec(1)
		peer.poll()
	peer.set_no_delay(true)
	_call_agents("set_heuristic", ["model"])
	_set_action_repeat()


func _set_action_repeat():
	action_repeat = int(Arena.flag("action_repeat", str(action_repeat)))


func _physics_process(_delta):
	ticks_left -= 1
	if ticks_left > 0:
		return
	ticks_left = action_repeat
	if reply_due:
		_reply()
	while not _obey(_get_dict_json_message()):
		pass


func _reply():
	var reply := {"type": reply_due, "obs": _call_agents("get_obs")}
	if reply_due == "step":
		reply.reward = _call_agents("get_reward")
		reply.done = _call_agents("get_done")
		_call_agents("zero_reward")
		_call_agents("set_done_false")
	_send_dict_as_json_message(reply)
	reply_due = ""


# Tells whether the game is now to go on.
func _obey(message) -> bool:
	match message.type if message else "lost":
		"env_info":
			_send_dict_as_json_message(_describe())
		"call":
			_send_dict_as_json_message({"type": "call", "returns": _call_agents(message.method)})
		"reset":
			for agent in agents:
				agent.needs_reset = true
			reply_due = "reset"
		"action":
			for i in agents.size():
				agents[i].set_action(message.action[i])
			reply_due = "step"
		"close", "lost":
			print("the arena was ", "closed" if message else "cut off")
			get_tree().quit()
			set_physics_process(false)
			return true
	return reply_due != ""


func _describe() -> Dictionary:
	var info := {"type": "env_info", "n_agents": agents.size()}
	info.observation_space = _call_agents("get_obs_space")
	info.action_space = _call_agents("get_action_space")
	if Arena.flag("form") == "old":
		info.observation_space = info.observation_space[0]
		info.action_space = info.action_space[0]
	else:
		info.agent_policy_names = agents.map(func(agent): return agent.policy_name)
	return info


func _call_agents(method: String, arguments := []) -> Array:
	return agents.map(func(agent): return agent.callv(method, arguments))


func _get_dict_json_message():
	var head := peer.get_data(4)
	return JSON.parse_string(peer.get_utf8_string(head[1].decode_u32(0))) if head[0] == OK else null


func _send_dict_as_json_message(dict):
	peer.put_utf8_string(JSON.stringify(dict, "", false))
