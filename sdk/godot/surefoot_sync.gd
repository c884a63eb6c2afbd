class_name SurefootSync
extends "res://addons/godot_rl_agents/sync.gd"
## Gives a game the values of Surefoot's parameters.NAME settings, and tells the trainer the time between
## decisions. It needs Godot 4.1 or later.
##
## Copy this file into the project, and make it the script of the Sync node. Then, from any script:
## [codeblock]
## var wind = SurefootSync.parameter("wind", 0.0)
## [/codeblock]

static var _values := {}
## Each name that the game has asked for, and whether the trainer has been told so.
static var _asked_for := {}


## The value that a parameter has in this episode, or [param otherwise] if the trainer has not set it.
## If [param otherwise] is an int, so is the result.
static func parameter(parameter_name: String, otherwise: Variant) -> Variant:
	if not _asked_for.has(parameter_name):
		_asked_for[parameter_name] = false
	var value = _values.get(parameter_name, otherwise)
	if otherwise is int and value is float:
		return roundi(value)
	return value


func _get_dict_json_message():
	var message = super()
	if message is Dictionary and message.get("type") == "reset":
		_values = message.get("parameters", {})
		# A name that was read before the values came does not count.
		_asked_for.clear()
	return message


func _send_dict_as_json_message(dict):
	if dict.get("type") == "env_info":
		_set_action_repeat()  # from the command line, which the plugin reads only later
		dict["action_repeat"] = action_repeat
	if not _values.is_empty() and dict.get("type") in ["reset", "step"]:
		var untold := _asked_for.keys().filter(func(key): return not _asked_for[key])
		for key in untold:
			_asked_for[key] = true
		if not untold.is_empty():
			dict["asked_for"] = untold
	super(dict)
