# git commands that throw work away: hard resets, cleans, discarded changes, force pushes, dropped stashes.

rules:
  git-hard-reset:
    run: [git reset --hard]
    message: This drops uncommitted work for good. Use git stash first, or git reset --keep.
    examples:
      deny: [git reset --hard HEAD~1]
      allow: [git reset --soft HEAD~1, git reset src/app.js]

  git-clean:
    run: [git clean]
    except: [git clean --dry-run, git --help, git -h]
    message: Untracked files cannot be brought back. List them with git clean -n, and remove by name those that you made.
    examples:
      deny: [git clean -fdx]
      allow: [git clean -nd]

  git-discard:
    run:
      - git checkout -- * # also where the -- is left out
      - git checkout --force
      - git switch --force
      - git restore * !--staged
      - git restore --worktree
    except: [git checkout --ours, git checkout --theirs, git restore --ours, git restore --theirs]
    message: This overwrites uncommitted changes. Set them aside with git stash push -- PATH instead.
    examples:
      deny: [git checkout -- src, git checkout ., git checkout HEAD go.mod, git restore src/app.js]
      allow: [git checkout main, git restore --staged src/app.js, git checkout --theirs -- go.sum]

  git-force-push:
    run: [git push --force, git push --mirror, git push * ... +*]
    except: [git push --dry-run]
    message: A plain force push can erase commits of others. Use --force-with-lease.
    examples:
      deny: [git push -fu origin task/x, git push origin +task/x]
      allow: [git push --force-with-lease]

  git-stash-drop:
    run: ['git stash {drop,clear}']
    except: [git --help, git -h]
    message: Every worktree shares the stash, so an entry may not be yours. Leave it, or use git stash pop.
    examples:
      deny: [git stash clear]
      allow: [git stash pop, git stash push -m drop]
