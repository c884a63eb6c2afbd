version: "2"
linters:
  enable: [copyloopvar, depguard, errorlint, gocritic, intrange, misspell, nolintlint, revive, unconvert, unparam, usetesting]
  settings:
    gocritic:
      disabled-checks: [appendAssign] # buffers are reused on purpose
    staticcheck:
      checks: [all, -QF1005]
    misspell:
      mode: restricted
    # Each rule is a layer of docs/architecture.md, from the top down, with the folders below it.
    depguard:
      rules:
        commands:
          files: ["**/internal/{algo,board,bridge,cast,cluster,compute,config,display,doctor,export,finding,game,godot,guard,host,machine,model,nn,normalize,proc,recording,replay,report,rollout,rundir,schema,seeds,shell,spectate,survey,sweep,tape,team,tensorfile,tfevents,train,video,watch}/**", "${base-path}/{envs,policy,env}/**", "${base-path}/*.go", "!$test"]
          deny:
            - pkg: github.com/surefoot-rl/surefoot/cli
        root:
          files: ["**/internal/{algo,board,bridge,cast,cluster,compute,config,display,doctor,export,finding,game,godot,guard,host,machine,model,nn,normalize,proc,recording,replay,report,rollout,rundir,schema,seeds,shell,spectate,survey,sweep,tape,team,tensorfile,tfevents,train,video,watch}/**", "${base-path}/{envs,policy,env}/**", "!$test"]
          deny:
            - pkg: github.com/surefoot-rl/surefoot$
        features:
          files: ["**/internal/{algo,bridge,cast,compute,config,finding,game,godot,guard,host,machine,model,nn,normalize,proc,recording,replay,report,rollout,rundir,schema,seeds,shell,spectate,survey,tape,team,tensorfile,tfevents,train,video,watch}/**", "${base-path}/{envs,policy,env}/**", "!$test"]
          deny:
            - pkg: github.com/surefoot-rl/surefoot/internal/board
            - pkg: github.com/surefoot-rl/surefoot/internal/cluster
            - pkg: github.com/surefoot-rl/surefoot/internal/display
            - pkg: github.com/surefoot-rl/surefoot/internal/doctor
            - pkg: github.com/surefoot-rl/surefoot/internal/export
            - pkg: github.com/surefoot-rl/surefoot/internal/sweep
        train:
          files: ["**/internal/{algo,bridge,cast,compute,config,finding,game,godot,guard,host,machine,model,nn,normalize,proc,recording,replay,report,rollout,rundir,schema,seeds,shell,spectate,survey,tape,team,tensorfile,tfevents,video,watch}/**", "${base-path}/{envs,policy,env}/**", "!$test"]
          deny:
            - pkg: github.com/surefoot-rl/surefoot/internal/train
        algo:
          files: ["**/internal/{bridge,compute,config,finding,game,godot,guard,host,machine,model,nn,proc,recording,report,rollout,rundir,schema,seeds,shell,tape,team,tensorfile,tfevents,watch}/**", "${base-path}/{envs,policy,env}/**", "!$test"]
          deny:
            - pkg: github.com/surefoot-rl/surefoot/internal/algo
            - pkg: github.com/surefoot-rl/surefoot/internal/cast
            - pkg: github.com/surefoot-rl/surefoot/internal/normalize
            - pkg: github.com/surefoot-rl/surefoot/internal/replay
            - pkg: github.com/surefoot-rl/surefoot/internal/spectate
            - pkg: github.com/surefoot-rl/surefoot/internal/survey
            - pkg: github.com/surefoot-rl/surefoot/internal/video
        rollout:
          files: ["**/internal/{bridge,compute,config,finding,game,godot,guard,host,machine,model,nn,proc,recording,report,rundir,schema,seeds,shell,tape,team,tensorfile,tfevents,watch}/**", "${base-path}/{envs,policy,env}/**", "!$test"]
          deny:
            - pkg: github.com/surefoot-rl/surefoot/internal/rollout
        guard:
          files: ["**/internal/{bridge,compute,config,finding,game,godot,host,machine,model,nn,proc,recording,report,rundir,schema,seeds,shell,tape,team,tensorfile,tfevents,watch}/**", "${base-path}/{envs,policy,env}/**", "!$test"]
          deny:
            - pkg: github.com/surefoot-rl/surefoot/internal/guard
        bridge:
          files: ["**/internal/{compute,config,finding,machine,model,nn,proc,recording,report,rundir,schema,seeds,shell,tape,team,tensorfile,tfevents,watch}/**", "${base-path}/{envs,policy,env}/**", "!$test"]
          deny:
            - pkg: github.com/surefoot-rl/surefoot/internal/bridge
            - pkg: github.com/surefoot-rl/surefoot/internal/game
            - pkg: github.com/surefoot-rl/surefoot/internal/godot
            - pkg: github.com/surefoot-rl/surefoot/internal/host
        rundir:
          files: ["**/internal/{compute,config,finding,machine,model,nn,proc,report,schema,seeds,shell,team,tensorfile,watch}/**", "${base-path}/{envs,policy,env}/**", "!$test"]
          deny:
            - pkg: github.com/surefoot-rl/surefoot/internal/recording
            - pkg: github.com/surefoot-rl/surefoot/internal/rundir
            - pkg: github.com/surefoot-rl/surefoot/internal/tape
            - pkg: github.com/surefoot-rl/surefoot/internal/tfevents
        envs:
          files: ["**/internal/{compute,config,finding,machine,model,nn,proc,report,schema,seeds,shell,team,tensorfile,watch}/**", "${base-path}/{policy,env}/**", "!$test"]
          deny:
            - pkg: github.com/surefoot-rl/surefoot/envs
        policy:
          files: ["**/internal/{compute,config,finding,machine,nn,proc,report,seeds,shell,team,tensorfile,watch}/**", "${base-path}/env/**", "!$test"]
          deny:
            - pkg: github.com/surefoot-rl/surefoot/policy
            - pkg: github.com/surefoot-rl/surefoot/internal/model
            - pkg: github.com/surefoot-rl/surefoot/internal/schema
        nn:
          files: ["**/internal/{compute,config,finding,machine,proc,report,seeds,shell,team,tensorfile,watch}/**", "${base-path}/env/**", "!$test"]
          deny:
            - pkg: github.com/surefoot-rl/surefoot/internal/nn
        compute:
          files: ["**/internal/{config,finding,machine,proc,report,seeds,shell,team,tensorfile,watch}/**", "${base-path}/env/**", "!$test"]
          deny:
            - pkg: github.com/surefoot-rl/surefoot/internal/compute
        env:
          files: ["${base-path}/env/*.go", "!$test"]
          allow: [$gostd]
        worlds:
          files: ["${base-path}/envs/**", "!$test"]
          allow: [$gostd, github.com/surefoot-rl/surefoot/env$]
  exclusions:
    rules:
      - path: kernel/generate/ # avo is meant to be read as assembly
        text: dot.imports
formatters:
  enable: [gofmt]
