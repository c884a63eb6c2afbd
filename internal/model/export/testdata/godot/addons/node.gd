# Has the export policy.gd play some controllers for 12 ticks, and prints what each was told at which tick.
extends SceneTree


class Controller:
	extends Node
	var policy_name := "shared_policy"
	var control_mode := 0
	var obs := {"lamp": 1}
	var info := {}
	var done := false
	var ends_when_observed := false
	var told := []

	func _init():
		add_to_group("AGENT")

	func note(what):
		told.append("%d:%s" % [get_tree().tick, what])

	func get_obs():
		done = done or ends_when_observed
		return obs

	func get_info():
		return info

	func get_done():
		return done

	func set_done_false():
		done = false
		note("cleared")

	func set_heuristic(who):
		note(who)

	func set_action(action):
		note(action.key)


var tick := 0
var all := {}


func add(key: String) -> Controller:
	all[key] = Controller.new()
	root.add_child(all[key])
	return all[key]


func _initialize():
	var player: Node = load("res://policy.gd").new()
	player.action_repeat = 4
	root.add_child(player)
	add("plain")
	add("brief").ends_when_observed = true
	add("gone")
	add("benched")
	add("other").policy_name = "other"
	add("human").control_mode = 1
	add("broken").obs = {}


func _physics_process(_delta):
	tick += 1
	match tick:
		3:
			add("late")
			all.gone.queue_free()
			all.erase("gone")
			all.benched.info.out_of_play = true
			all.human.done = true
		7:
			all.benched.info.out_of_play = false
			all.human.control_mode = 0
		13:
			for key in all:
				print(key, " was told [", " ".join(all[key].told), "]")
			quit()
