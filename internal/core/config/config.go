// Package config holds a run's settings, under the one set of names that Go, TOML, --set and
// Python share. The struct tags are the single source of each name, limit and description.
package config

import "time"

// Config is everything that decides how a run trains.
type Config struct {
	Environment string `toml:"environment" doc:"What to train on: a built-in name, gym:ID, pettingzoo:ID, file.py:Name, py:module:Name, exec:PROGRAM, listen:IP:PORT, godot:PATH or godot: alone."`
	Algo        string `toml:"algo" fixed:"" doc:"The algorithm."`
	Steps       int64  `toml:"steps" range:"1,9e18" doc:"How long to train, in decisions of agents that learn."`
	Seed        int64  `toml:"seed" range:"0,9.3e18" fixed:"" doc:"The seed of every random stream in the run."`
	From        string `toml:"from" fixed:"" doc:"A run whose weights this one starts from."`

	Worlds  int    `toml:"worlds" range:"1,65536" doc:"Copies of the environment. For exec: and godot: the default is 1, and for listen: it is the most games at once."`
	Workers int    `toml:"workers" range:"0,4096" doc:"Python processes that share the worlds, or on a cluster its actors. 0 is one for each core."`
	Cluster string `toml:"cluster" doc:"Where the worlds run: ray for the Ray cluster that this machine is in or RAY_ADDRESS names, or ray://HOST:PORT. Empty is this machine."`
	Threads int    `toml:"threads" range:"0,1024" doc:"Threads for learning and for Go worlds. 0 is one for each core."`
	Device  string `toml:"device" oneof:"auto cpu vulkan vulkan:N" doc:"Where learning runs. With auto, that is a GPU only if it is faster, and doctor gives each one's N."`

	Precision string `toml:"precision" oneof:"float32 float16" doc:"What a GPU rounds to in large products, though never in weights or sums."`

	MaxEpisodeSteps int64 `toml:"max_episode_steps" range:"0,9e18" doc:"Truncate an episode after this many steps of its world. 0 is never."`
	Endless         bool  `toml:"endless" doc:"The world is meant never to end: do not warn of that, and have eval count lives."`
	Reseed          bool  `toml:"reseed" doc:"Seed every episode. With false, a Python world is seeded for its first only."`

	Gamma        float64 `toml:"gamma" range:"0,1" group:"" doc:"The discount on reward for each step."`
	LearningRate float64 `toml:"learning_rate" range:"0,10" group:"" doc:"The optimiser's step size at the start."`
	Schedule     string  `toml:"schedule" oneof:"linear cosine constant" group:"" doc:"How the learning rate falls to zero over the run."`
	Optimizer    string  `toml:"optimizer" oneof:"adam rmsprop" fixed:"" group:"" doc:"The optimiser."`
	MaxGradNorm  float64 `toml:"max_grad_norm" range:"0,1e9" group:"" doc:"Clip each gradient to this norm. 0 is no clipping."`

	Opponent string `toml:"opponent" doc:"Who plays the other side of a two-sided world: random, self, a run's folder, file.py:function, or one that the world offers. With none, every agent learns."`
	Seat     string `toml:"seat" oneof:"either first second" doc:"Which side the learner takes against an opponent."`
	AgentIDs int    `toml:"agent_ids" range:"0,65536" fixed:"" group:"" doc:"Show each agent its own id, as one of this many categories, so that agents who share a policy can act differently. 0 shows none."`

	Net        Net        `toml:"net" fixed:"" group:""`
	Normalize  Normalize  `toml:"normalize" fixed:"" group:""`
	Noise      Noise      `toml:"noise" group:""`
	PPO        PPO        `toml:"ppo"`
	DQN        DQN        `toml:"dqn" group:""`
	SAC        SAC        `toml:"sac" group:""`
	Imitate    Imitate    `toml:"imitate"`
	SelfPlay   SelfPlay   `toml:"self_play"`
	Eval       Eval       `toml:"eval"`
	Guard      Guard      `toml:"guard"`
	Checkpoint Checkpoint `toml:"checkpoint"`
	Python     Python     `toml:"python"`
	Godot      Godot      `toml:"godot"`
	Ray        Ray        `toml:"ray"`

	// Env holds the env.NAME settings, which belong to the environment.
	Env map[string]any `toml:"env"`
	// Groups holds the groups.NAME settings, by the group's name.
	Groups map[string]Group `toml:"groups"`

	misplaced []string
}

// Net is the shape of the networks.
type Net struct {
	Hidden     []int  `toml:"hidden" range:"1,16384" doc:"The widths of the hidden layers."`
	Activation string `toml:"activation" oneof:"tanh relu" doc:"Their activation."`
	Memory     int    `toml:"memory" range:"0,16384" doc:"The size of each agent's memory, a GRU, for PPO and A2C. 0 is none."`
	SetHeads   int    `toml:"set_heads" range:"1,1024" doc:"The heads of attention on each set or optional. Each sums it up in 16 numbers."`
}

// Normalize makes training blind to units.
type Normalize struct {
	Observations bool `toml:"observations" doc:"Centre and scale each real input by its running mean and spread."`
	Rewards      bool `toml:"rewards" doc:"Scale rewards and values by their running size, and hold back a wild reward."`
}

// Noise is the spread of continuous actions, on the policy's scale of -1 to 1.
type Noise struct {
	Initial float64 `toml:"initial" range:"1e-4,100" doc:"The standard deviation of continuous actions at the start, or on a resume that changes it; their range is -1 to 1. It is held between the next two."`
	Min     float64 `toml:"min" range:"1e-4,100" doc:"The least that it may learn to be."`
	Max     float64 `toml:"max" range:"1e-4,100" doc:"The most that it may learn to be."`
}

// PPO holds the settings of PPO, and of A2C, which is PPO with other defaults.
type PPO struct {
	Batch               int     `toml:"batch" range:"1,1e9" doc:"Steps gathered for each update."`
	Minibatch           int     `toml:"minibatch" range:"1,1e9" group:"" doc:"Steps in each gradient. It is capped to the batch, and a remainder is spread over the others."`
	Epochs              int     `toml:"epochs" range:"1,10000" group:"" doc:"Passes over each batch."`
	Lambda              float64 `toml:"lambda" range:"0,1" group:"" doc:"GAE's trade between bias (0) and variance (1)."`
	Clip                float64 `toml:"clip" range:"0,10" group:"" doc:"How far the probability ratio may move from 1. 0 is no clipping."`
	KLLimit             float64 `toml:"kl_limit" range:"0,100" group:"" doc:"End an update's epochs once the policy has moved this far from the one that acted, in KL divergence. 0 is no limit."`
	Entropy             float64 `toml:"entropy" range:"0,100" group:"" doc:"The weight of the entropy bonus. With opponent=self, its default is 0.1."`
	ValueWeight         float64 `toml:"value_weight" range:"0,1000" group:"" doc:"The weight of the value loss."`
	NormalizeAdvantages bool    `toml:"normalize_advantages" group:"" doc:"Give each batch's advantages mean 0 and spread 1."`
	Window              int     `toml:"window" range:"1,4096" group:"" doc:"With memory, the most consecutive steps that a gradient goes back through."`
	WarmUp              int     `toml:"warm_up" range:"0,1e6" group:"" doc:"From a run of imitate, the updates in which only the critic learns. The learning rate then rises over as many again."`
}

// DQN holds the settings of DQN. Its intervals count the group's own steps.
type DQN struct {
	Batch        int     `toml:"batch" range:"1,1e6" doc:"Transitions in each gradient."`
	Buffer       int     `toml:"buffer" range:"100,2e9" fixed:"" doc:"Observations that the replay buffer holds."`
	BurnIn       int64   `toml:"burn_in" range:"0,9e18" doc:"Steps before learning begins."`
	LearnEvery   int64   `toml:"learn_every" range:"1,1e9" doc:"Steps for each gradient."`
	SyncEvery    int64   `toml:"sync_every" range:"1,1e9" doc:"Steps between updates of the target network."`
	Tau          float64 `toml:"tau" range:"1e-6,1" doc:"How far each of those moves it toward the learner. 1 is a hard copy."`
	Double       bool    `toml:"double" doc:"Choose the next action with the learner, and value it with the target network."`
	Duelling     bool    `toml:"duelling" fixed:"" doc:"Learn the state's value apart from each action's advantage."`
	NStep        int     `toml:"n_step" range:"1,1000" doc:"Real rewards in each target, before the estimate of the rest."`
	Prioritised  bool    `toml:"prioritised" doc:"Replay surprising transitions more often."`
	EpsilonStart float64 `toml:"epsilon_start" range:"0,1" doc:"The chance of a random legal action at the start."`
	EpsilonEnd   float64 `toml:"epsilon_end" range:"0,1" doc:"The chance that it falls to."`
	EpsilonShare float64 `toml:"epsilon_share" range:"0,1" doc:"The share of the run over which it falls."`
}

// SAC holds the settings of SAC. Its intervals count the group's own steps.
type SAC struct {
	Batch      int     `toml:"batch" range:"1,1e6" doc:"Transitions in each gradient."`
	Buffer     int     `toml:"buffer" range:"100,2e9" fixed:"" doc:"Observations that the replay buffer holds."`
	BurnIn     int64   `toml:"burn_in" range:"0,9e18" doc:"Steps before learning begins."`
	LearnEvery int64   `toml:"learn_every" range:"1,1e9" doc:"Steps for each gradient."`
	Tau        float64 `toml:"tau" range:"1e-6,1" doc:"How far each gradient moves the critics' targets toward them."`
	NStep      int     `toml:"n_step" range:"1,1000" doc:"Real rewards in each target, before the estimate of the rest."`
	Entropy    float64 `toml:"entropy" range:"-100,0.69" doc:"The entropy that the temperature aims for, for each value of the action."`
}

// Imitate holds the settings of behaviour cloning, which also follows ppo.minibatch and ppo.window.
type Imitate struct {
	Recordings []string `toml:"recordings" fixed:"" doc:"What the run imitates. The imitate command sets it."`
	Epochs     int      `toml:"epochs" range:"0,1e6" doc:"Passes over them. 0 is enough for 20,000 gradients, but from 10 to 500."`
	HeldOut    float64  `toml:"held_out" range:"0,0.9" fixed:"" doc:"The share that is scored and not learned from. The weights that score best are kept."`
}

// SelfPlay is the pool of past selves that opponent=self draws from.
type SelfPlay struct {
	Pool   int     `toml:"pool" range:"1,1000" fixed:"" doc:"Past selves to keep. They are spread evenly over the run."`
	Latest float64 `toml:"latest" range:"0,1" doc:"The share of games against the present self."`
	Random float64 `toml:"random" range:"0,1" doc:"The share against a random player, who reaches positions that no self would."`
}

// Eval is the choice of the policy to ship, and evaluation during training, on worlds of its own.
type Eval struct {
	Keep     string   `toml:"keep" oneof:"best last" doc:"Which policy to ship. With best, an earlier one takes the newest's place if it is clearly better."`
	Every    int64    `toml:"every" range:"0,9e18" doc:"Steps between evaluations, of which the best is kept as best.safetensors. 0 is none."`
	Episodes int      `toml:"episodes" range:"1,1e9" doc:"Episodes in each."`
	Target   *float64 `toml:"target" range:"-1e300,1e300" doc:"Finish the run once an evaluation's mean return is at least this."`
	Opponent string   `toml:"opponent" doc:"Who they are played against. Empty is the opponent of training."`
}

// Guard says what to do about findings.
type Guard struct {
	OnFault      string        `toml:"on_fault" oneof:"contain stop" doc:"What a fault does. With contain it costs a life or an episode, and the run stops only if there are many."`
	StepTimeout  time.Duration `toml:"step_timeout" range:"0,1e7" doc:"How long a step, a reset or an opponent's move may take before it is a hang. With 0s, that follows the times measured."`
	StartTimeout time.Duration `toml:"start_timeout" range:"1,1e7" doc:"How long making the worlds, or saving a checkpoint, may take."`
	StallSteps   int64         `toml:"stall_steps" range:"0,9e15" doc:"Truncate an episode that has had no reward and nothing new to see for at least this many steps. 0 is never."`
	MemoryGB     float64       `toml:"memory_gb" range:"0,1e6" doc:"Refuse a run that is sure to need more gigabytes than this. 0 is all that the machine, or its container, has."`
}

// Checkpoint says how often work is saved.
type Checkpoint struct {
	Every time.Duration `toml:"every" range:"0,1e7" doc:"Time between checkpoints. 0s saves after every update."`
	Keep  int           `toml:"keep" range:"2,1e6" doc:"How many of the newest checkpoints to keep."`
}

// Python says how to run a Python world, and supplies what its class leaves out.
type Python struct {
	Executable       string   `toml:"executable" doc:"The interpreter. Empty is the active one."`
	Path             []string `toml:"path" doc:"More folders to import from."`
	Isolate          bool     `toml:"isolate" doc:"Give each world a process of its own."`
	API              string   `toml:"api" oneof:"auto gymnasium vector parallel aec rllib tuples" doc:"Which API the world speaks. With auto, its shape tells."`
	Wrappers         []string `toml:"wrappers" doc:"Wrappers to put around the world, innermost first, written as in Python: FrameStackObservation(4), or file.py:Name."`
	Normalizers      string   `toml:"normalizers" oneof:"off keep" fixed:"" doc:"What becomes of running normalisers in the world, such as NormalizeObservation. With keep, a policy works only behind the statistics that it trained with."`
	ObservationSpace string   `toml:"observation_space" doc:"The observation space, written as in Python: Box(0, 1, (4, 12))."`
	ActionSpace      string   `toml:"action_space" doc:"The action space, likewise: Discrete(24)."`
	Categories       int      `toml:"categories" range:"0,65536" doc:"Read the numbers in Box observations as this many categories, from the Box's low bound up. Larger numbers count as the last."`
	SetLimit         int      `toml:"set_limit" range:"1,65536" doc:"The most elements in a Sequence. More are a fault."`
	Mask             string   `toml:"mask" doc:"What gives the action mask: a method or attribute of the world, or file.py:function, called with the world. With none, no mask is used, even if the world offers one."`
	LegalActions     string   `toml:"legal_actions" doc:"The same, for one that gives a list of the legal actions."`
	Done             string   `toml:"done" oneof:"terminated truncated" doc:"What an old-style done flag means, unless TimeLimit.truncated says."`
	Missing          string   `toml:"missing" oneof:"waiting left" doc:"What it means when an agent that has not ended gets no observation."`
}

// Godot says how to run a game that uses the Godot RL Agents plugin.
type Godot struct {
	Engine   string   `toml:"engine" doc:"The engine that runs a project's folder. Empty looks for godot on the path."`
	Headless bool     `toml:"headless" doc:"Start the game without a window. Cameras need false."`
	Args     []string `toml:"args" doc:"More arguments for the game."`
	Port     int      `toml:"port" range:"0,65535" doc:"The port that the editor's game calls."`
	Done     string   `toml:"done" oneof:"terminated truncated" doc:"What an agent's done flag means."`
	Reset    string   `toml:"reset" oneof:"each together" doc:"Whether each agent begins again by itself, or all wait for the last and are then reset."`
	Errors   string   `toml:"errors" oneof:"fault warning" doc:"What an error in one of the game's scripts is."`
}

// Ray says how to train on a cluster.
type Ray struct {
	CPUs     float64       `toml:"cpus" range:"0,1024" doc:"The CPUs that each worker asks Ray for. It uses a thread, or a Python process, for each."`
	Carry    []string      `toml:"carry" doc:"The folders and files to send to the nodes. Empty is the environment's folder and python.path."`
	Listen   string        `toml:"listen" doc:"The IP:PORT on which workers call the learner. Empty is any port of the address from which it reaches Ray."`
	Lag      int64         `toml:"lag" range:"1,9e18" doc:"For DQN and SAC, the most steps that may be learned between a worker's getting the policy and its experience arriving."`
	Patience time.Duration `toml:"patience" range:"1,1e7" doc:"How long to wait with no worker at all."`
}
