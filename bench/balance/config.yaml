# Both trainers read this file. It has the hyperparameters of ML-Agents' 3DBall example, but for a shorter run:
# a smaller buffer, and a higher learning rate.
behaviors:
  Balance:
    trainer_type: ppo
    max_steps: 60000
    time_horizon: 1000
    summary_freq: 12000
    hyperparameters:
      batch_size: 64
      buffer_size: 2400
      num_epoch: 3
      learning_rate: 0.001
      learning_rate_schedule: linear
      beta: 0.001
      epsilon: 0.2
      lambd: 0.99
    network_settings:
      normalize: true
      hidden_units: 128
      num_layers: 2
    reward_signals:
      extrinsic:
        gamma: 0.99
torch_settings:
  device: cpu
