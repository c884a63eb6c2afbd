// Package config holds a run's settings. It reads them from Go, TOML, --set and Python, which share one set of
// names, and checks them. It also writes them to a run's folder, and removes private ones from files that are shared.
package config

import "time"

// This file declares each setting once. The comment above a field is the description that users read, in
// "help settings" and in docs/settings.md. The tags say the rest:
//
//	toml   its name
//	range  its lowest and highest value, in seconds for a time
//	oneof  its choices
//	auto   it is a number that may also be auto
//	fixed  it cannot change once a run has begun
//	group  a group may have its own value
//	aka    its names in other trainers. They are not accepted, but the error for one suggests this setting.

// Config is everything that decides how a run trains.
type Config struct {
	// The environment to train in. It is a built-in name, gym:ID, pettingzoo:ID, file.py:Name, py:module:Name,
	// exec:PROGRAM, listen:IP:PORT, godot:PATH or unity:PATH. With no path, godot: and unity: mean the editor.
	Environment string `toml:"environment" aka:"env env_id"`
	// The learning algorithm.
	Algo string `toml:"algo" fixed:"" aka:"algorithm"`
	// How long to train, in steps. A step is one decision of one agent that learns.
	Steps int64 `toml:"steps" range:"1,9e18" aka:"total_timesteps n_timesteps"`
	// The seed of all the run's random numbers.
	Seed int64 `toml:"seed" range:"0,9.3e18" fixed:""`
	// Another run whose weights this one starts from, for fine-tuning.
	From string `toml:"from" fixed:""`

	// The total number of copies of the environment that run in parallel. For exec:, godot: and unity: the default is 1.
	// For listen: it is the most games that may play at once.
	Worlds int `toml:"worlds" range:"1,65536" aka:"n_envs num_envs num_envs_per_env_runner"`
	// The number of Python processes, or of Ray actors on a cluster, that the worlds are divided among.
	// 0 means one for each core, or on a cluster one for each world.
	Workers int `toml:"workers" range:"0,4096" aka:"num_env_runners num_workers"`
	// The Ray cluster on which the worlds run. Give ray for the one that RAY_ADDRESS names or this machine is in,
	// or give ray://HOST:PORT. Empty or none means this machine.
	Cluster string `toml:"cluster"`
	// The number of threads for learning and for Go environments. 0 means one for each core.
	Threads int `toml:"threads" range:"0,1024"`
	// Whether the worlds collect the next batch while the learner learns from the last, with a policy lag of one update.
	// It saves time if the worlds wait, or leave cores free.
	Overlap bool `toml:"overlap" aka:"async asynchronous async_rl"`
	// Whether learning runs on the CPU or a GPU. With auto, a GPU is used only if it is faster.
	// The doctor command lists each GPU's number N.
	Device string `toml:"device" oneof:"auto cpu vulkan vulkan:N"`
	// Whether a group that learns on a GPU also runs its policy there, for all the worlds at once.
	// With auto it does so if device names a GPU, or if device is auto and that is faster.
	ActOnGPU string `toml:"act_on_gpu" oneof:"auto on off"`
	// Mixed precision: the type of the inputs to large matrix products. A CPU may have bfloat16, and a GPU float16.
	// Weights and sums stay in float32.
	Precision string `toml:"precision" oneof:"float32 bfloat16 float16"`

	// The time limit: an episode is truncated after its world has taken this many steps. 0 means no limit.
	MaxEpisodeSteps int64 `toml:"max_episode_steps" range:"0,9e18"`
	// Whether the environment is meant never to end. If so, there is no warning about that, and eval counts
	// each agent's own episodes (lives).
	Endless bool `toml:"endless"`
	// Whether every episode gets a seed. If false, a Python environment gets one only for its first episode.
	Reseed bool `toml:"reseed"`

	// The discount factor. A reward that comes one step later is worth this many times as much. With auto it is 0.99,
	// but lower under a short time limit, and higher if the largest reward comes only at the end of long episodes.
	Gamma float64 `toml:"gamma" range:"0,1" auto:"" group:"" aka:"discount"`
	// Whether to explore more than the algorithm does by itself. With auto, that is done only while rewards are rare.
	// It fades out before the run ends.
	Explore string `toml:"explore" oneof:"auto on off" group:"" aka:"curiosity intrinsic_reward rnd"`
	// Whether DQN and SAC use hindsight experience replay (HER), which needs one of Gymnasium's goal worlds.
	// With auto, they do in any world that allows it. With on, any other is refused.
	Hindsight string `toml:"hindsight" oneof:"auto on off" aka:"her replay_buffer_class goal_selection_strategy"`
	// The learning rate at the start of the run.
	LearningRate float64 `toml:"learning_rate" range:"0,10" group:"" aka:"lr"`
	// The learning rate schedule. With linear or cosine, the rate falls to zero at the end of the run.
	Schedule string `toml:"schedule" oneof:"linear cosine constant" group:"" aka:"lr_schedule anneal_lr"`
	// The optimiser.
	Optimizer string `toml:"optimizer" oneof:"adam rmsprop" fixed:"" group:""`
	// Gradient clipping: the largest norm that a gradient may have. 0 means no clipping.
	MaxGradNorm float64 `toml:"max_grad_norm" range:"0,1e9" group:"" aka:"grad_clip"`

	// Who plays the other side of a two-sided game. Give random, self for self-play, a run's folder, RUN@STEPS,
	// file.py:function, or a name that the environment offers. With no opponent, every agent learns.
	Opponent string `toml:"opponent"`
	// Which side the learner plays against an opponent. With either, it is chosen at random for each match.
	Seat string `toml:"seat" oneof:"either first second"`
	// The size of a one-hot agent id to add to each observation. It lets agents that share a policy act
	// differently. 0 adds none.
	AgentIDs int `toml:"agent_ids" range:"0,65536" fixed:"" group:""`
	// How much of each reward is shared within a team, for learning. With 1, every member learns from the mean of the
	// members' rewards. Returns are still reported as the environment paid them.
	TeamSpirit float64 `toml:"team_spirit" range:"0,1" aka:"common_reward share_reward shared_reward"`
	// Frame skip: for how many of an agent's observations each action is taken. They count as one step, and their
	// rewards are added up. The policy carries this, so a game still asks it at every observation.
	ActionRepeat int `toml:"action_repeat" range:"1,1000" fixed:"" group:"" aka:"frame_skip frameskip"`

	Critic     Critic     `toml:"critic"`
	Net        Net        `toml:"net" fixed:"" group:""`
	Image      Image      `toml:"image" fixed:"" group:""`
	Normalize  Normalize  `toml:"normalize" fixed:"" group:""`
	Noise      Noise      `toml:"noise" group:""`
	PPO        PPO        `toml:"ppo"`
	DQN        DQN        `toml:"dqn" group:""`
	PQN        PQN        `toml:"pqn"`
	SAC        SAC        `toml:"sac" group:""`
	Imitate    Imitate    `toml:"imitate"`
	SelfPlay   SelfPlay   `toml:"self_play"`
	Eval       Eval       `toml:"eval"`
	Guard      Guard      `toml:"guard"`
	Checkpoint Checkpoint `toml:"checkpoint"`
	Python     Python     `toml:"python"`
	Godot      Godot      `toml:"godot"`
	Unity      Unity      `toml:"unity"`
	Ray        Ray        `toml:"ray"`

	// Env holds the env.NAME settings, which belong to the environment.
	Env map[string]any `toml:"env"`
	// Parameters holds the parameters.NAME settings, which are drawn for each episode. Each is a value, or a table
	// as in TOML.
	Parameters map[string]any `toml:"parameters"`
	// Groups holds the groups.NAME settings, by the group's name.
	Groups map[string]Group `toml:"groups"`
	// Teams holds the teams.NAME settings: patterns of the ids of each team's members.
	Teams map[string][]string `toml:"teams"`

	misplaced []string
	// given lists the settings that somebody chose, if these are a new run's. See [Config.Suit].
	given []string
	// suited lists the defaults that Suit has changed.
	suited []string
	// translated is set if these are a new run's, from another trainer's file.
	translated *translated
}

// Critic says what only the critic sees. A policy never depends on it.
type Critic struct {
	// Whether PPO and A2C take the environment's global state, if it has one, such as PettingZoo's state().
	State bool `toml:"state"`
	// Whether the critic of PPO and A2C sees the agent's team-mates. With auto it does if teams are declared and it has
	// no state. With on, the agents that have no team count as one.
	Team string `toml:"team" oneof:"auto on off" aka:"centralized_critic use_centralized_v"`
	// Privileged inputs: the names of the observation's fields that are kept from the policy. A name may be a pattern,
	// such as true_*.
	Fields []string `toml:"fields" fixed:"" aka:"privileged_obs value_obs_key"`
}

// Net is the shape of the networks.
type Net struct {
	// The size of each hidden layer.
	Hidden []int `toml:"hidden" range:"1,16384" aka:"net_arch fcnet_hiddens hidden_sizes"`
	// The activation function of the hidden layers.
	Activation string `toml:"activation" oneof:"tanh relu" aka:"activation_fn fcnet_activation"`
	// Whether to apply layer normalisation to each hidden layer, before its activation.
	LayerNorm bool `toml:"layer_norm" aka:"layernorm use_layernorm fcnet_use_layernorm"`
	// The size of the recurrent state, which is a GRU. Only PPO, A2C and PQN can have one. 0 means none.
	Memory int `toml:"memory" range:"0,16384" aka:"gru lstm use_lstm lstm_hidden_size lstm_cell_size"`
	// The number of attention heads for each set or optional in the observation. Each head gives 16 numbers.
	SetHeads int `toml:"set_heads" range:"1,1024"`
	// The convolutional network for each image or grid. With auto it is small, which suits itself to the image's size.
	// With none, there is no convolution, and every value is an input by itself.
	Encoder string `toml:"encoder" oneof:"auto small nature impala none" aka:"cnn features_extractor_class conv_filters"`
}

// Image says how images are prepared for the network. The policy carries these, so it takes the world's own frames.
type Image struct {
	// The height and width to resize pictures to. With [], one of more than 96 by 96 pixels is shrunk to the area
	// of 84 by 84, and keeps its proportions.
	Size []int `toml:"size" range:"1,4096" aka:"screen_size resize"`
	// Whether to turn colour pictures grey.
	Grey bool `toml:"grey" aka:"gray grayscale grayscale_obs"`
	// Frame stacking: how many of an agent's latest images the network sees, so that it can tell how things move.
	Stack int `toml:"stack" range:"1,64" aka:"frame_stack n_stack num_stack"`
	// Whether each pixel is the brighter of the last two frames, for a game that draws some things on every other frame.
	Deflicker bool `toml:"deflicker" aka:"max_pool"`
}

// Normalize makes training independent of the environment's units.
type Normalize struct {
	// Whether to normalise each real input and each image by its running mean and standard deviation.
	Observations bool `toml:"observations" aka:"norm_obs"`
	// Whether to scale rewards and values by their running size, and to clip extreme rewards.
	Rewards bool `toml:"rewards" aka:"norm_reward"`
	// Reward clipping, as is usual for Atari: whether learning uses only each reward's sign, -1, 0 or 1.
	// Returns are still reported in the environment's own units.
	RewardSign bool `toml:"reward_sign" aka:"clip_reward clip_rewards reward_clipping"`
}

// Noise is the standard deviation of continuous actions, on the policy's scale of -1 to 1.
type Noise struct {
	// The standard deviation of continuous actions at the start, on a scale where they run from -1 to 1.
	// It is not a logarithm. It is kept between noise.min and noise.max. Changing it on a resume resets the
	// learned value.
	Initial float64 `toml:"initial" range:"1e-4,100" aka:"action_std log_std_init"`
	// The lowest standard deviation that the policy may learn.
	Min float64 `toml:"min" range:"1e-4,100"`
	// The highest standard deviation that the policy may learn.
	Max float64 `toml:"max" range:"1e-4,100"`
}

// PPO holds the settings of PPO, and of A2C, which is PPO with other defaults.
type PPO struct {
	// The rollout size: the steps collected for each update, in total over all worlds and agents.
	Batch int `toml:"batch" range:"1,1e9" aka:"n_steps num_steps train_batch_size train_batch_size_per_learner"`
	// The minibatch size: the steps in each gradient step. It is never more than the batch. If it does not divide
	// the batch, the steps that are left over are spread among the minibatches.
	Minibatch int `toml:"minibatch" range:"1,1e9" group:"" aka:"batch_size minibatch_size"`
	// The number of passes over each batch.
	Epochs int `toml:"epochs" range:"1,10000" group:"" aka:"n_epochs num_epochs update_epochs"`
	// The lambda of generalized advantage estimation (GAE). Lower values have more bias, and higher ones more variance.
	Lambda float64 `toml:"lambda" range:"0,1" group:"" aka:"gae_lambda lambda_"`
	// The number of epochs after which advantages are estimated again, with the critic as it is by then. 0 means never.
	RecomputeEvery int `toml:"recompute_every" range:"0,10000" group:"" aka:"recompute_advantage"`
	// The clip range: how far the probability ratio may move from 1. 0 means no clipping.
	Clip float64 `toml:"clip" range:"0,10" group:"" aka:"clip_range clip_param clip_coef"`
	// The KL divergence from the collecting policy at which an update stops early. 0 means no limit.
	KLLimit float64 `toml:"kl_limit" range:"0,100" group:"" aka:"target_kl"`
	// The mean KL divergence of an update above which the learning rate is turned down, until it is under this again.
	// It falls with the schedule. 0 means that the rate follows the schedule alone.
	KLTarget float64 `toml:"kl_target" range:"0,100" group:"" aka:"desired_kl"`
	// The entropy coefficient, which rewards exploring. With opponent=self, its default is 0.1.
	Entropy float64 `toml:"entropy" range:"0,100" group:"" aka:"ent_coef entropy_coef entropy_coeff"`
	// The coefficient of the value loss.
	ValueWeight float64 `toml:"value_weight" range:"0,1000" group:"" aka:"vf_coef vf_loss_coeff value_coef"`
	// Whether to normalise each batch's advantages to mean 0 and standard deviation 1.
	NormalizeAdvantages bool `toml:"normalize_advantages" group:"" aka:"normalize_advantage norm_adv"`
	// The sequence length for a recurrent policy: the most steps that a gradient goes back through.
	Window int `toml:"window" range:"1,4096" group:"" aka:"max_seq_len sequence_length"`
	// When fine-tuning a policy from imitate, the number of updates in which only the critic learns. The learning
	// rate then rises over the same number of updates again.
	WarmUp int `toml:"warm_up" range:"0,1e6" group:""`
}

// DQN holds the settings of DQN. Its intervals count the group's own steps.
type DQN struct {
	// The batch size: the transitions in each gradient step.
	Batch int `toml:"batch" range:"1,1e6" aka:"batch_size train_batch_size train_batch_size_per_learner"`
	// The size of the replay buffer, in observations.
	Buffer int `toml:"buffer" range:"100,2e9" fixed:"" aka:"buffer_size capacity"`
	// The number of steps before learning starts.
	BurnIn int64 `toml:"burn_in" range:"0,9e18" aka:"learning_starts num_steps_sampled_before_learning_starts"`
	// The training frequency: the steps collected for each gradient step, in total over all worlds.
	LearnEvery int64 `toml:"learn_every" range:"1,1e9" aka:"train_freq"`
	// The number of steps between updates of the target network.
	SyncEvery int64 `toml:"sync_every" range:"1,1e9" aka:"target_update_interval target_network_update_freq"`
	// The Polyak coefficient: how far each such update moves the target network toward the online network.
	// 1 is a hard copy. With auto it is dqn.sync_every / 320, but at most 1.
	Tau float64 `toml:"tau" range:"1e-6,1" auto:""`
	// Whether to use Double DQN. The online network chooses the next action, and the target network values it.
	Double bool `toml:"double" aka:"double_q"`
	// Whether to use Dueling DQN. It learns the state's value separately from each action's advantage.
	Duelling bool `toml:"duelling" fixed:"" aka:"dueling"`
	// The loss on the TD error. The Huber loss gives less weight to large errors, so it overlooks rare disasters.
	Loss string `toml:"loss" oneof:"squared huber" aka:"td_error_loss_fn"`
	// The n of n-step returns: how many real rewards each target adds up before it bootstraps.
	NStep int `toml:"n_step" range:"1,1000" aka:"n_steps"`
	// Whether to use prioritized experience replay. It samples transitions with a large TD error more often.
	Prioritised bool `toml:"prioritised" aka:"prioritized prioritized_replay"`
	// Epsilon at the start: the chance of a random legal action.
	EpsilonStart float64 `toml:"epsilon_start" range:"0,1" aka:"exploration_initial_eps"`
	// Epsilon after it has finished falling.
	EpsilonEnd float64 `toml:"epsilon_end" range:"0,1" aka:"exploration_final_eps"`
	// The fraction of the run over which epsilon falls.
	EpsilonShare float64 `toml:"epsilon_share" range:"0,1" aka:"exploration_fraction"`
}

// PQN holds the settings of PQN.
type PQN struct {
	// The rollout size: the steps collected for each update, in total over all worlds and agents.
	Batch int `toml:"batch" range:"1,1e9" aka:"n_steps num_steps"`
	// The minibatch size: the steps in each gradient step. It is never more than the batch.
	Minibatch int `toml:"minibatch" range:"1,1e9" group:"" aka:"batch_size minibatch_size"`
	// The number of passes over each batch.
	Epochs int `toml:"epochs" range:"1,10000" group:"" aka:"n_epochs num_epochs update_epochs"`
	// The lambda of Q(lambda) returns. With 0, a target has one real reward. With 1, it has all those to the batch's end.
	Lambda float64 `toml:"lambda" range:"0,1" group:"" aka:"q_lambda"`
	// The sequence length for a recurrent policy: the most steps that a gradient goes back through.
	Window int `toml:"window" range:"1,4096" group:"" aka:"max_seq_len sequence_length"`
	// Epsilon at the start: the chance of a random legal action.
	EpsilonStart float64 `toml:"epsilon_start" range:"0,1" group:"" aka:"eps_start start_e"`
	// Epsilon after it has finished falling.
	EpsilonEnd float64 `toml:"epsilon_end" range:"0,1" group:"" aka:"eps_finish end_e"`
	// The fraction of the run over which epsilon falls.
	EpsilonShare float64 `toml:"epsilon_share" range:"0,1" group:"" aka:"eps_decay exploration_fraction"`
}

// SAC holds the settings of SAC. Its intervals count the group's own steps.
type SAC struct {
	// The batch size: the transitions in each gradient step.
	Batch int `toml:"batch" range:"1,1e6" aka:"batch_size train_batch_size train_batch_size_per_learner"`
	// The size of the replay buffer, in observations.
	Buffer int `toml:"buffer" range:"100,2e9" fixed:"" aka:"buffer_size capacity"`
	// The number of steps before learning starts.
	BurnIn int64 `toml:"burn_in" range:"0,9e18" aka:"learning_starts num_steps_sampled_before_learning_starts"`
	// The training frequency: the steps collected for each gradient step, in total over all worlds.
	LearnEvery int64 `toml:"learn_every" range:"1,1e9" aka:"train_freq"`
	// The Polyak coefficient: how far each gradient step moves the target networks toward the critics.
	Tau float64 `toml:"tau" range:"1e-6,1"`
	// The n of n-step returns: how many real rewards each target adds up before it bootstraps.
	NStep int `toml:"n_step" range:"1,1000" aka:"n_steps"`
	// The target entropy, for each dimension of the action. The temperature is tuned to reach it.
	Entropy float64 `toml:"entropy" range:"-100,0.69" aka:"target_entropy"`
}

// Imitate holds the settings of behaviour cloning, which also follows ppo.minibatch and ppo.window.
type Imitate struct {
	// The recordings that the run imitates. The imitate command sets this.
	Recordings []string `toml:"recordings" fixed:""`
	// The number of passes over the recordings. 0 means enough for 20,000 gradient steps, or 2,000 with images,
	// but from 10 to 500.
	Epochs int `toml:"epochs" range:"0,1e6"`
	// The validation fraction: the share of the recordings that is scored and not learned from. The weights that
	// score best on it are kept.
	HeldOut float64 `toml:"held_out" range:"0,0.9" fixed:"" aka:"validation_fraction validation_split"`
}

// SelfPlay says which opponents the learner meets with opponent=self.
type SelfPlay struct {
	// The size of the opponent pool: how many earlier copies of the policy to keep. They are spread evenly over
	// the run.
	Pool int `toml:"pool" range:"1,1000" fixed:""`
	// How strongly the copies that the learner has yet to master are favoured. Each is met in proportion to the share
	// of the points that it takes from the learner, to this power. With 0, all are met equally often.
	Priority float64 `toml:"priority" range:"0,10"`
	// The share of games against the current policy.
	Latest float64 `toml:"latest" range:"0,1"`
	// The share of games against a random player, which reaches positions that the policy never would.
	Random float64 `toml:"random" range:"0,1"`
}

// Eval holds the choice of the policy to ship, and the settings of evaluation during training.
type Eval struct {
	// Which policy the run ships. With best, an earlier one replaces the newest if it is clearly better.
	Keep string `toml:"keep" oneof:"best last"`
	// The number of steps between evaluations, in total over all worlds. The policy that scores best is saved as
	// best.safetensors. 0 means no evaluations.
	Every int64 `toml:"every" range:"0,9e18" aka:"eval_freq evaluation_interval"`
	// The number of episodes in each evaluation.
	Episodes int `toml:"episodes" range:"1,1e9" aka:"n_eval_episodes"`
	// Early stopping: the run finishes when an evaluation's mean return is at least this.
	Target *float64 `toml:"target" range:"-1e300,1e300" aka:"reward_threshold"`
	// The opponent in evaluations. Empty means the same one as in training.
	Opponent string `toml:"opponent"`
}

// Guard holds the limits of the checks on a run, and says what to do about a fault.
type Guard struct {
	// What to do after a fault, such as a NaN or a crash. With contain, only the affected episode is lost, and the
	// run stops only if there are many faults. With stop, it stops at the first.
	OnFault string `toml:"on_fault" oneof:"contain stop"`
	// How long a step, a reset or an opponent's move may take before it counts as a hang. With 0s, the limit is
	// chosen from the times that are measured.
	StepTimeout time.Duration `toml:"step_timeout" range:"0,1e7"`
	// How long it may take to start the environments, or to save a checkpoint.
	StartTimeout time.Duration `toml:"start_timeout" range:"1,1e7"`
	// An episode is truncated if it has had no reward and no new observation for at least this many steps.
	// 0 turns this off.
	StallSteps int64 `toml:"stall_steps" range:"0,9e15"`
	// The RAM limit, in gigabytes. A run that is sure to need more is refused. 0 means all that the machine or its
	// container has.
	MemoryGB float64 `toml:"memory_gb" range:"0,1e6"`
}

// Checkpoint says how often a run is saved.
type Checkpoint struct {
	// The time between checkpoints. It is longer in proportion for a checkpoint of over 250 MB.
	// 0s saves one after every update.
	Every time.Duration `toml:"every" range:"0,1e7" aka:"save_freq"`
	// How many of the newest checkpoints to keep.
	Keep int `toml:"keep" range:"2,1e6"`
}

// Python says how to run a Python environment, and supplies what its class leaves out.
type Python struct {
	// The Python interpreter, which --python also sets. Empty means the active one.
	Executable string `toml:"executable"`
	// More folders to import from.
	Path []string `toml:"path"`
	// Whether each copy of the environment gets its own process.
	Isolate bool `toml:"isolate"`
	// Which API the environment has. With auto, it is detected.
	API string `toml:"api" oneof:"auto gymnasium vector parallel aec rllib tuples"`
	// Wrappers to put around the environment, innermost first. Write them as in Python, such as
	// FrameStackObservation(4), or as file.py:Name.
	Wrappers []string `toml:"wrappers"`
	// What to do with the environment's own running normalisers, such as NormalizeObservation. With keep, the policy
	// works only with the statistics that it trained with, and those are not saved.
	Normalizers string `toml:"normalizers" oneof:"off keep" fixed:""`
	// An observation space to use in place of the environment's. Write it as in Python: Box(0, 1, (4, 12)).
	ObservationSpace string `toml:"observation_space"`
	// An action space to use in place of the environment's, such as Discrete(24).
	ActionSpace string `toml:"action_space"`
	// Encodes each number of a Box observation as one of this many one-hot categories, counted from the Box's low
	// bound. A larger number counts as the last category. 0 keeps them as numbers.
	Categories int `toml:"categories" range:"0,65536"`
	// The most elements in a Sequence observation. More than this is a fault.
	SetLimit int `toml:"set_limit" range:"1,65536"`
	// Where the action mask comes from. Name a method or attribute of the environment, or a file.py:function that
	// takes the environment. With none, no mask is used, even if the environment has one.
	Mask string `toml:"mask"`
	// The same as python.mask, for a method, attribute or function that gives a list of the legal actions.
	LegalActions string `toml:"legal_actions"`
	// What old Gym's done flag means, if the info has no TimeLimit.truncated.
	Done string `toml:"done" oneof:"terminated truncated"`
	// What it means when a living agent gets no observation: it is waiting for its turn, or it has left.
	Missing string `toml:"missing" oneof:"waiting left"`
}

// Godot says how to run a game that uses the Godot RL Agents plugin.
type Godot struct {
	// The Godot program that runs a project's folder. If this is empty, it is looked for on the PATH.
	Engine string `toml:"engine"`
	// Whether the game starts without a window. One whose cameras need a window gets it in any case.
	Headless bool `toml:"headless"`
	// More command-line arguments for the game.
	Args []string `toml:"args"`
	// The port on this machine that a game in the editor connects to.
	Port int `toml:"port" range:"0,65535"`
	// What an agent's done flag means.
	Done string `toml:"done" oneof:"terminated truncated"`
	// How agents restart. With each, an agent restarts by itself when it is done. With together, the game is reset
	// when all are done.
	Reset string `toml:"reset" oneof:"each together"`
	// How an error in one of the game's scripts is reported. With warning, the game continues.
	Errors string `toml:"errors" oneof:"fault warning"`
}

// Unity says how to run a game that uses Unity ML-Agents. The defaults are those of mlagents-learn, but for the ports.
type Unity struct {
	// Whether a build runs without graphics. That is faster, and needs no display, but its cameras see nothing.
	Headless bool `toml:"headless" aka:"no_graphics"`
	// Whether only the first copy of a build has graphics, so that you can watch it while the others run headless.
	WatchFirst bool `toml:"watch_first" aka:"no_graphics_monitor"`
	// How many times faster than real time the game runs. To watch it, set 1, which is the least that Unity takes.
	TimeScale float64 `toml:"time_scale" range:"0.001,1e6"`
	// The width of a build's window, in pixels.
	Width int `toml:"width" range:"1,16384"`
	// The height of a build's window, in pixels.
	Height int `toml:"height" range:"1,16384"`
	// The level in the project's quality settings, counted from 0.
	QualityLevel int `toml:"quality_level" range:"0,1000"`
	// The most frames that the game draws in a second. -1 means as many as it can.
	TargetFrameRate int `toml:"target_frame_rate" range:"-1,1e6"`
	// Unity's Time.captureFramerate: each frame counts as one over this many seconds, however long it took.
	// 0 means that it counts as the time that it took.
	CaptureFrameRate int `toml:"capture_frame_rate" range:"0,1e6"`
	// How many training areas the scene's TrainingAreaReplicator makes, if it has one.
	Areas int `toml:"areas" range:"1,1e6" aka:"num_areas"`
	// More command-line arguments for a build.
	Args []string `toml:"args" aka:"env_args"`
	// The port on this machine that a game in the editor connects to.
	Port int `toml:"port" range:"0,65535"`
	// Each copy of a build gets the first free port from this one on. 0 means any free port.
	BasePort int `toml:"base_port" range:"0,65535"`
}

// Ray says how to train on a cluster.
type Ray struct {
	// The number of CPUs that each worker asks Ray for. It runs one thread, or one Python process, for each.
	CPUs float64 `toml:"cpus" range:"0,1024" aka:"num_cpus_per_env_runner"`
	// The files and folders to send to the nodes. Empty means the environment's folder and python.path.
	Carry []string `toml:"carry" aka:"working_dir"`
	// The IP:PORT on which the learner listens for workers. Empty means any port, on the address from which it
	// reaches Ray.
	Listen string `toml:"listen"`
	// The largest policy lag, for DQN and SAC. A worker's steps are dropped if more than this many steps have been
	// learned from since it was sent its policy.
	Lag int64 `toml:"lag" range:"1,9e18" aka:"max_policy_lag"`
	// The timeout for having no workers at all. The run then saves and stops.
	Patience time.Duration `toml:"patience" range:"1,1e7"`
}
