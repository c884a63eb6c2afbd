# Plays the lives in lives.json, each with an export of its own, and writes the answers to answers.json.
# It is under addons since Godot gives no warnings there.
extends SceneTree


func _init():
	var all := []
	for life in JSON.parse_string(FileAccess.get_file_as_string("res://lives.json")):
		all.append(play(life))
	FileAccess.open("res://answers.json", FileAccess.WRITE).store_string(JSON.stringify(all, "", false, true))
	quit()


func play(life) -> Array:
	var actor = load("res://" + life.Script).Actor.new()
	actor.random.seed = 1
	var answers := []
	for step in life.Steps:
		for key in step.Literals if step.Literals else {}:
			step.Obs[key] = str_to_var(step.Literals[key])
		if step.Forget:
			actor.forget()
		for i in max(step.Times, 1):
			answers.append({"Action": actor.act(step.Obs, step.Mask), "Error": actor.error})
	return answers
