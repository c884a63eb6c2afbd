version: "2"
linters:
  enable: [copyloopvar, depguard, errorlint, gocritic, intrange, lll, misspell, nolintlint, revive, unconvert, unparam, usetesting]
  settings:
    gocritic:
      disabled-checks: [appendAssign] # buffers are reused on purpose
    staticcheck:
      checks: [all, -QF1005]
    lll:
      line-length: 120
    misspell:
      mode: restricted
    # Each rule is a layer of docs/architecture.md, from the top down. The folders below it may not import it.
    depguard:
      rules:
        cli:
          files: ["${base-path}/internal/{ui,session,cluster,sweep,train,algo,rollout,host,store,model,compute,core,lib}/**", "${base-path}/{envs,policy}/**", "${base-path}/*.go", "!$test"]
          deny: [pkg: github.com/surefoot-rl/surefoot/cli]
        root:
          files: ["${base-path}/internal/{ui,session,cluster,sweep,train,algo,rollout,host,store,model,compute,core,lib}/**", "${base-path}/{envs,policy}/**", "!$test"]
          deny: [pkg: github.com/surefoot-rl/surefoot$]
        ui:
          files: ["${base-path}/internal/{session,cluster,sweep,train,algo,rollout,host,store,model,compute,core,lib}/**", "${base-path}/{envs,policy}/**", "!$test"]
          deny: [pkg: github.com/surefoot-rl/surefoot/internal/ui]
        session:
          files: ["${base-path}/internal/{cluster,sweep,train,algo,rollout,host,store,model,compute,core,lib}/**", "${base-path}/{envs,policy}/**", "!$test"]
          deny: [pkg: github.com/surefoot-rl/surefoot/internal/session]
        cluster:
          files: ["${base-path}/internal/{sweep,train,algo,rollout,host,store,model,compute,core,lib}/**", "${base-path}/{envs,policy}/**", "!$test"]
          deny: [pkg: github.com/surefoot-rl/surefoot/internal/cluster]
        sweep:
          files: ["${base-path}/internal/{train,algo,rollout,host,store,model,compute,core,lib}/**", "${base-path}/{envs,policy}/**", "!$test"]
          deny: [pkg: github.com/surefoot-rl/surefoot/internal/sweep]
        train:
          files: ["${base-path}/internal/{algo,rollout,host,store,model,compute,core,lib}/**", "${base-path}/{envs,policy}/**", "!$test"]
          deny: [pkg: github.com/surefoot-rl/surefoot/internal/train]
        algo:
          files: ["${base-path}/internal/{rollout,host,store,model,compute,core,lib}/**", "${base-path}/{envs,policy}/**", "!$test"]
          deny: [pkg: github.com/surefoot-rl/surefoot/internal/algo]
        rollout:
          files: ["${base-path}/internal/{algo,host,store,model,compute,core,lib}/**", "${base-path}/{envs,policy}/**", "!$test"]
          deny: [pkg: github.com/surefoot-rl/surefoot/internal/rollout]
        host:
          files: ["${base-path}/internal/{store,model,compute,core,lib}/**", "${base-path}/{envs,policy}/**", "!$test"]
          deny: [pkg: github.com/surefoot-rl/surefoot/internal/host]
        store:
          files: ["${base-path}/internal/{model,compute,core,lib}/**", "${base-path}/{envs,policy}/**", "!$test"]
          deny: [pkg: github.com/surefoot-rl/surefoot/internal/store]
        envs:
          files: ["${base-path}/internal/{model,compute,core,lib}/**", "${base-path}/policy/**", "!$test"]
          deny: [pkg: github.com/surefoot-rl/surefoot/envs]
        policy:
          files: ["${base-path}/internal/{model,compute,core,lib}/**", "!$test"]
          deny: [pkg: github.com/surefoot-rl/surefoot/policy]
        model:
          files: ["${base-path}/internal/{compute,core,lib}/**", "!$test"]
          deny: [pkg: github.com/surefoot-rl/surefoot/internal/model]
        compute:
          files: ["${base-path}/internal/{core,lib}/**", "!$test"]
          deny: [pkg: github.com/surefoot-rl/surefoot/internal/compute]
        core:
          files: ["${base-path}/internal/lib/**", "!$test"]
          deny: [pkg: github.com/surefoot-rl/surefoot/internal/core]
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
