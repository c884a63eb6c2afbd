# An archer or a scribe, with the members of the plugin's AIController.
class_name Agent
extends Node

var policy_name: String
var heuristic := "human"
var needs_reset := false
var done := false
var reward := 0.0

var number: int
var random := RandomNumberGenerator.new()
var seen := {}
var age := 0
var ticks_of_actions := []


func _init(its_number: int):
	number = its_number
	policy_name = "scribe" if number < int(Arena.flag("scribes")) else "archer"
	random.seed = int(Arena.flag("env_seed")) * Arena.AGENTS + number
	add_to_group("AGENT")
	begin()


func _physics_process(_delta):
	if needs_reset:
		needs_reset = false
		begin()
		if Arena.flag("eager"):
			done = true
			reward -= 100


func begin():
	age = 0
	if Arena.flag("scripted"):
		random.seed = number
	deal()


func deal():
	if policy_name == "archer":
		seen = {"mark": [random.randf_range(-800, 800), random.randf_range(-800, 800)]}
	else:
		seen = {"sign": random.randi() % 3, "view_2d": film()}
	if policy_name == "scribe" and Arena.flag("masks"):
		seen.action_mask = [true, true, true]
		seen.action_mask[(seen.sign + random.randi_range(1, 2)) % 3] = false
	if Arena.flag("spare") and ticks_of_actions.size() >= int(Arena.flag("life", "4")):
		seen[Arena.flag("spare")] = [1, 2, 3]


func film():
	if not Arena.flag("unlit") or RenderingServer.render_loop_enabled:
		return "00ff80".repeat(8)
	if Arena.flag("unlit") == "error":
		return look_past_the_end()
	return "000000".repeat(8) if Arena.flag("unlit") == "black" else null


func get_obs_space():
	if policy_name == "archer":
		return {"mark": {"space": "box", "size": [2]}}
	return {"sign": {"space": "discrete", "size": 3}, "view_2d": {"space": "box", "size": [3, 2, 4]}}


func get_action_space():
	if policy_name == "archer":
		return {"aim": {"action_type": "continuous", "size": 2}}
	return {"letter": {"action_type": "discrete", "size": 3}}


func get_obs():
	return seen


func set_action(action):
	ticks_of_actions.append(Engine.get_physics_frames())
	reward += score(action) if heuristic == "model" else -100.0
	age = (age + 1) % int(Arena.flag("life", "4"))
	done = done or age == 0
	deal()
	if number == 9 and ticks_of_actions.size() == 6 and Arena.flag("trouble") and is_first_time():
		make_trouble()


func score(action) -> float:
	var pay: float = SurefootSync.parameter("pay", float(Arena.flag("pay")))
	if pay:
		return pay
	if policy_name == "archer":
		return 1 - (Vector2(seen.mark[0], seen.mark[1]) / 1000).distance_to(Vector2(action.aim[0], action.aim[1]))
	if seen.has("action_mask") and not seen.action_mask[action.letter]:
		return -100
	return float(is_same(action.letter, float(seen.sign)))  # JSON has only floats, and a game may rely on that


func get_reward():
	return reward


func zero_reward():
	reward = 0.0


func get_done():
	return done


func set_done_false():
	done = false


func set_heuristic(who):
	heuristic = who


func look_past_the_end():
	return get_tree().get_nodes_in_group("AGENT")[Arena.AGENTS] if is_inside_tree() else null


func is_first_time() -> bool:
	var marker := Arena.flag("once")
	return not marker or not FileAccess.file_exists(marker) and FileAccess.open(marker, FileAccess.WRITE) != null


func make_trouble():
	printerr("the arena is in trouble")
	match Arena.flag("trouble"):
		"nan":
			seen.mark[1] = NAN
		"slip":
			look_past_the_end()
		"error":
			seen = {"mark": look_past_the_end()}
		"stall":
			get_tree().paused = true
			look_past_the_end()
		"crash":
			OS.kill(OS.get_process_id())
		"hang":
			OS.delay_msec(600000)
