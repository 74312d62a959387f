# What coding agents may not do in this repository.
#   perimeter explain -- COMMAND   why a command is denied or allowed
#   perimeter replay               what this would have blocked in past sessions
version: 1

# Packs are ready-made rules. To take one, name it here and in a profile.
# PACKS
use: [worker]

profiles:
  worker:
    on_error: deny # a call that cannot be judged is refused
    rules: [worker, skipped-hooks] # the first that matches wins
    # without: [remote-transfer]   # leaves out one of a pack's rules

rules:
  # A rule of your own. A pattern matches by meaning: the first one here also
  # matches `git -C app commit -nm wip`, and not `echo git commit --no-verify`.
  skipped-hooks:
    run: [git commit --no-verify, git push --no-verify]
    action: log # only record it; the others are ask and deny, the default
    message: Fix what the git hook reports instead of skipping it.
    examples: # checked by `perimeter test`
      deny: [git commit --no-verify -m wip] # must match
      allow: [git commit -m wip]

  # A rule with the name of a pack's rule adjusts it. `...` keeps the pack's list.
  # dotenv-access:
  #   except: [..., .env.test]
