package unityyaml_test

// everyKey has each key that ML-Agents has for PPO, with a value that is not its default.
const everyKey = `behaviors:
  Rover:
    trainer_type: ppo
    hyperparameters:
      batch_size: 96
      buffer_size: 1_920
      learning_rate: 2.0e-4
      beta: 1e-2
      epsilon: 0.15
      lambd: 0.92
      num_epoch: 5
      learning_rate_schedule: constant
      beta_schedule: linear
      epsilon_schedule: linear
      shared_critic: True
    network_settings:
      normalize: no
      hidden_units: 48
      num_layers: 3
      vis_encode_type: resnet
      goal_conditioning_type: hyper
      deterministic: yes
      memory:
        sequence_length: 24
        memory_size: 40
    reward_signals:
      extrinsic:
        gamma: 0.97
        strength: 2.0
      curiosity:
        gamma: 0.9
        strength: 0.02
        learning_rate: 1e-3
        encoding_size: 64
        network_settings: {hidden_units: 32}
      gail:
        demo_path: demos/driven.demo
        strength: 0.1
        use_actions: true
        use_vail: true
    behavioral_cloning:
      demo_path: demos/driven.demo
      steps: 1000
      strength: 0.5
      samples_per_update: 64
      num_epoch: 2
      batch_size: 32
    self_play:
      save_steps: 3000
      team_change: 9000
      swap_steps: 700
      window: 6
      play_against_latest_model_ratio: 0.9
      initial_elo: 1000
    max_steps: 5e6
    time_horizon: 200
    summary_freq: 4000
    checkpoint_interval: 1e5
    keep_checkpoints: 7
    even_checkpoints: true
    threaded: true
    init_path: null
env_settings:
  env_path: Builds/Rover
  env_args: [--track, 7]
  base_port: 6100
  num_envs: 3
  num_areas: 9
  timeout_wait: 90
  seed: 12
  max_lifetime_restarts: 4
  restarts_rate_limit_n: 2
  restarts_rate_limit_period_s: 30
engine_settings:
  width: 320
  height: 200
  quality_level: 1
  time_scale: 12.5
  target_frame_rate: 30
  capture_frame_rate: 0
  no_graphics: true
  no_graphics_monitor: true
checkpoint_settings:
  run_id: first
  results_dir: out
  initialize_from: ~
  load_model: false
  resume: false
  force: true
  train_model: false
  inference: false
torch_settings:
  device: cuda:0
debug: true
`

const softActorCritic = `behaviors:
  Arm:
    trainer_type: sac
    hyperparameters:
      batch_size: 200
      buffer_size: 70000
      buffer_init_steps: 500
      tau: 0.01
      steps_per_update: 7.6
      reward_signal_steps_per_update: 4
      init_entcoef: 0.3
      save_replay_buffer: false
      learning_rate: 0.001
      learning_rate_schedule: linear
    reward_signals:
      extrinsic: {gamma: 0.9}
      rnd: {strength: 0.01}
`

const twoBehaviours = `default_settings:
  trainer_type: poca
  hyperparameters: &usual
    batch_size: 64
    buffer_size: 1000
    learning_rate_schedule: constant
  network_settings:
    hidden_units: 32
    memory: {memory_size: 16}
  max_steps: 10000
behaviors:
  Hunter:
    hyperparameters:
      <<: *usual
      learning_rate: 0.002
      buffer_size: 3000
    max_steps: 50000
  Prey:
    network_settings:
      num_layers: 1
      memory: null
    init_path: runs/earlier
`

const curriculumFile = `behaviors:
  Jumper:
  Judge:
environment_parameters:
  players: 4
  gravity:
    sampler_type: gaussian
    sampler_parameters: {mean: 9.8, st_dev: 0.5, seed: 3}
  mass:
    sampler_type: multirangeuniform
    sampler_parameters:
      intervals: [[1, 2], [7, 9]]
  drag: {sampler_type: constant, sampler_parameters: {value: 0.25}}
  gap:
    curriculum:
      - name: Narrow
        completion_criteria: {behavior: Jumper, threshold: 0.8, min_lesson_length: 30}
        value: 1.5
      - name: Varied
        completion_criteria: {behavior: Judge, measure: progress, threshold: 0.4, require_reset: true}
        value:
          sampler_type: uniform
          sampler_parameters: {min_value: 2, max_value: 4}
      - name: Fixed
        completion_criteria: {behavior: Jumper, measure: reward, threshold: -1, signal_smoothing: false}
        value: 5
      - name: Wide
        value: 6
`
